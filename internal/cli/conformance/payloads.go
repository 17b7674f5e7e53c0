package conformance

import (
	"cmp"
	"context"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/upgradeplan"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render"
	"github.com/capi-runtime/runtime-sdk/internal/cli/target"
	"github.com/capi-runtime/runtime-sdk/internal/cli/variabledef"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
)

// checkPayloads checks what two successful responses have besides their status and message.
func (c *checker) checkPayloads(ctx context.Context, s scope, request render.Request, responses [2]hooks.Response) error {
	if checkPatches(s, request, responses) {
		return nil
	}
	switch response := responses[0].(type) {
	case *hooksv1.DiscoverVariablesResponse:
		checkVariables(ctx, s, response)
		if c.isFake {
			hookrequest.AddExamples(c.subject.Cluster, response.Variables)
		}
	case *hooksv1.GenerateUpgradePlanResponse:
		upgrade := request.Request.(*hooksv1.GenerateUpgradePlanRequest)
		if err := upgradeplan.Validate(upgrade, response); err != nil {
			s.add(invalidPlan, "upstream Cluster API would reject its plan from %.64s to %.64s: %v", upgrade.FromControlPlaneKubernetesVersion, upgrade.ToKubernetesVersion, err)
		}
	}
	first, firstErr := target.Payload(responses[0])
	second, secondErr := target.Payload(responses[1])
	if paths := jsondiff.Paths(first, second); len(paths) > 0 {
		s.add(unstableAnswer, "equal requests got answers that differ at %s", paths[0])
	}
	return cmp.Or(firstErr, secondErr)
}

func checkVariables(ctx context.Context, s scope, response *hooksv1.DiscoverVariablesResponse) {
	mistakes, err := variabledef.Validate(ctx, response.Variables)
	if err != nil {
		s.add(uncheckedVariables, "its variables were not validated: %v", err)
	}
	for _, mistake := range mistakes[:min(len(mistakes), maxSchemaFindings)] {
		s.add(invalidVariable, "%v", mistake)
	}
}
