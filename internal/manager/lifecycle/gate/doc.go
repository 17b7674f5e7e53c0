// Package gate asks extensions whether an object may take its next step, without making a controller wait for them.
//
// A controller calls Gate.Ask in each reconcile. Ask returns the current verdict and, if a call is due, starts it in
// the background. When the call ends, the object is reconciled again. The gate knows no kind of object: the controller
// passes the object, the hook, a key for the operation, and a function that makes the call.
//
// A Scheduler bounds the calls in flight for each extension. A RegistryCheck confirms, before anything passes, that the
// registry matches the stored ExtensionConfigs. LiveVersions tells a controller when its caches cannot be used, and
// ConditionLimit how often it may rewrite a condition.
package gate
