package status

import (
	"cmp"
	"regexp"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// Upstream's manager says what it waits for only in the message of a condition. The leftmost match counts,
// because a handler's own text comes later.
var (
	// upstreamBlock has the words of v1.12 and later, and those of v1.11.
	upstreamBlock = regexp.MustCompile(`Following hooks are blocking [\w ]+: (\w+)|hook "(\w+)" is blocking`)
	// upstreamFailure has the hook or what it was called for, and then the handler.
	upstreamFailure = regexp.MustCompile(`extension handlers for hook "(\w+)[^"]*"(?:: failed to \w+ extension handler "([^"]+)")?|` +
		`(generate patches for|validation of|upgrade plan from) .*?failed to call extension handler "([^"]+)"`)
	topologyHooks = map[string]string{
		"generate patches for": "GeneratePatches", "validation of": "ValidateTopology", "upgrade plan from": "GenerateUpgradePlan",
	}
)

// upstreamWait reads the message of the condition TopologyReconciled. It returns the zero value if that is not about a hook.
func upstreamWait(message string) objects.Wait {
	if match := upstreamBlock.FindStringSubmatch(message); match != nil {
		return objects.NewWait(plan.Hook(cmp.Or(match[1], match[2])), nil)
	}
	if match := upstreamFailure.FindStringSubmatch(message); match != nil {
		return objects.NewWait(plan.Hook(cmp.Or(match[1], topologyHooks[match[3]])), []string{cmp.Or(match[2], match[4])})
	}
	return objects.Wait{}
}
