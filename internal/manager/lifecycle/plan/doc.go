// Package plan makes every decision about lifecycle hooks: observed objects go in, and the next step comes out.
// It does no I/O and reads no clock.
//
// An upgrade concerns the parts of a Cluster: its control plane, MachineDeployments and MachinePools. Each part
// carries its own pending hooks, which a webhook records in the same write that changes the part's version.
//
// A Machine's hooks depend on nothing but the Machine, and machine.go has all the decisions about them.
//
// The package keeps four promises:
//   - Nothing is provisioned, upgraded or torn down before its hook has passed.
//   - Every hold is released once its hook has passed.
//   - A pause that someone else set is never lifted.
//   - A crash between any two writes loses no hook.
package plan
