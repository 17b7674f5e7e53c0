package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// scriptedHooks are the hooks whose responses can be set in the ConfigMap.
var scriptedHooks = []string{
	"BeforeClusterCreate", "AfterControlPlaneInitialized", "BeforeClusterDelete",
	"BeforeClusterUpgrade", "BeforeControlPlaneUpgrade", "AfterControlPlaneUpgrade",
	"BeforeWorkersUpgrade", "AfterWorkersUpgrade", "AfterClusterUpgrade", "UpdateMachine",
	"AfterClusterDelete", "BeforeMachineCreate", "BeforeMachineDrain", "BeforeMachineTerminate",
}

// answer fills response from the ConfigMap's key <cluster>.<hook>, or else <hook>.
func (m *management) answer(ctx context.Context, hook, cluster string, response hooks.Response) error {
	configMap, err := m.configMap(ctx)
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(configMap.Data)) {
		// Fail on a misspelled key, because its author expects the hook to block.
		if !slices.Contains(scriptedHooks, key[strings.LastIndex(key, ".")+1:]) {
			return fmt.Errorf("ConfigMap %s/%s: key %s is neither <Hook> nor <cluster>.<Hook>, with a hook such as %s", m.namespace, m.name, key, hook)
		}
	}
	for _, key := range []string{cluster + "." + hook, hook} {
		if value, ok := configMap.Data[key]; ok {
			if err := parseAnswer(value, response); err != nil {
				return fmt.Errorf("ConfigMap %s/%s: key %s: %w", m.namespace, m.name, key, err)
			}
			return nil
		}
	}
	return nil
}

func parseAnswer(value string, response hooks.Response) error {
	var answer struct {
		hooks.CommonRetryResponse `json:",inline"`
		hooks.CommonDetails       `json:",inline"`
	}
	if err := yaml.UnmarshalStrict([]byte(value), &answer); err != nil {
		return fmt.Errorf("want YAML such as {retryAfterSeconds: 5, message: wait}: %w", err)
	}
	answer.Status = cmp.Or(answer.Status, hooks.StatusSuccess)
	retry, canBlock := response.(hooks.RetryResponse)
	switch {
	case answer.Status != hooks.StatusSuccess && answer.Status != hooks.StatusFailure:
		return fmt.Errorf("status is %q, and must be Success or Failure", answer.Status)
	case answer.RetryAfterSeconds < 0:
		return errors.New("retryAfterSeconds is negative")
	case answer.RetryAfterSeconds > 0 && !canBlock:
		return errors.New("this hook cannot block: remove retryAfterSeconds")
	}
	*response.GetCommonResponse() = answer.CommonResponse
	if canBlock {
		retry.GetCommonRetryResponse().RetryAfterSeconds = answer.RetryAfterSeconds
	}
	if detailed, ok := response.(hooks.DetailedResponse); ok {
		*detailed.GetCommonDetails() = answer.CommonDetails
	}
	return nil
}
