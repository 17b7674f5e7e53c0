// Package inplace helps to answer and to call the hooks CanUpdateMachine and CanUpdateMachineSet.
//
// A handler says which changes it can make by copying them from a desired spec to the current one. Describe that once
// for each kind with For, and pass the result to both CanUpdateMachine and CanUpdateMachineSet.
//
// A caller, or a test, passes the response to CompareMachine or CompareMachineSet. They apply its patches as upstream
// Cluster API does, and say whether Machines would be updated in place or replaced.
package inplace
