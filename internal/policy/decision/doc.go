// Package decision compiles HookPolicies and decides what they answer. It does no I/O and reads no clock:
// policies, stored runs, objects and the time go in, and the answer and the runs to store come out.
// The extension and `policy test` therefore run the same code.
//
// A run asks for an action by its state. The leader starts each Job that is Requested, and serves each slot that is Queued.
package decision
