package kit

import "github.com/capi-runtime/runtime-sdk/internal/testing/policyrig"

// PolicyRig is a running policy extension.
type PolicyRig = policyrig.Rig

// StartPolicies is policyrig.Start.
var StartPolicies = policyrig.Start
