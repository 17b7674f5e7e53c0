package conformance

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/target"
)

func (c *checker) checkHandlers(ctx context.Context, handlers []handler) error {
	// Variables come first, as the sample for patches takes its values from their examples.
	rank := func(h handler) int { return -slices.Index([]string{"DiscoverVariables"}, h.hook.Hook) }
	slices.SortStableFunc(handlers, func(a, b handler) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a.name, b.name)) })

	var answering []handler
	for _, h := range handlers {
		answers, err := c.checkHandler(ctx, h)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		if answers && !slices.ContainsFunc(answering, func(other handler) bool { return other.name == h.name }) {
			answering = append(answering, h)
		}
		c.report.Handlers = append(c.report.Handlers, h.name)
	}
	slices.Sort(c.report.Handlers)
	c.report.Handlers = slices.Compact(c.report.Handlers)

	// Last, because it may take the extension down.
	for _, h := range answering {
		if err := c.checkWithoutTopology(ctx, h); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) request(h handler) (hooks.Request, error) {
	if given, ok := c.options.Requests[h.hook.Hook]; ok {
		return hookrequest.Convert(given, h.hook)
	}
	return hookrequest.Sample(h.hook, c.cluster)
}

func (c *checker) send(ctx context.Context, h handler, path string, request hooks.Request) (reply, error) {
	body, err := jsoncodec.Marshal(c.target.WithSettings(request))
	if err != nil {
		return reply{}, fmt.Errorf("preparing the request for %s: %w", h.name, err)
	}
	return c.post(ctx, path, body, h.timeout, protocol.MaxBodyBytes), nil
}

// checkHandler sends one request twice, and reports whether the handler answered Success.
func (c *checker) checkHandler(ctx context.Context, h handler) (bool, error) {
	s := c.about("handler " + h.name)
	request, err := c.request(h)
	if err != nil {
		return false, err
	}
	var responses [2]hooks.Response
	for i := range responses {
		r, err := c.send(ctx, h, h.path(), request)
		if err != nil {
			return false, err
		}
		if r.notServed() {
			if shorter, _ := c.send(ctx, h, path.Dir(h.path()), request); shorter.Code == http.StatusOK {
				s.add(pathWithoutName, "it is served at %s, and callers use %s", path.Dir(h.path()), h.path())
				return false, nil
			}
		}
		if responses[i] = c.read(s, h.hook, h.path(), r); responses[i] == nil {
			return false, nil
		}
		if r.duration > h.timeout/2 {
			s.add(slow, "it used more than half of its timeout of %s", h.timeout)
		}
	}

	first, second := responses[0].GetCommonResponse(), responses[1].GetCommonResponse()
	if first.Message != second.Message {
		s.add(unstableMessage, "equal requests got the messages %.200q and %.200q", first.Message, second.Message)
	}
	if first.Status != second.Status {
		s.add(unstableAnswer, "equal requests got the statuses %.32q and %.32q", first.Status, second.Status)
	}
	if first.Status == hooks.StatusFailure {
		s.add(refusedSample, "it answers Failure: %s", first.Message)
	}
	if first.Status != hooks.StatusSuccess || second.Status != hooks.StatusSuccess {
		return false, nil
	}
	return true, c.checkPayloads(s, request, responses)
}

func (c *checker) checkPayloads(s scope, request hooks.Request, responses [2]hooks.Response) error {
	if checkPatches(s, request, responses) {
		return nil
	}
	if variables, ok := responses[0].(*hooksv1.DiscoverVariablesResponse); ok && c.options.Cluster == nil {
		hookrequest.AddExamples(c.cluster, variables.Variables)
	}
	first, firstErr := target.Payload(responses[0])
	second, secondErr := target.Payload(responses[1])
	if paths := jsondiff.Paths(first, second); len(paths) > 0 {
		s.add(unstableAnswer, "equal requests got answers that differ at %s", paths[0])
	}
	return cmp.Or(firstErr, secondErr)
}

func (c *checker) checkWithoutTopology(ctx context.Context, h handler) error {
	request, err := c.request(h)
	if err != nil {
		return err
	}
	request = request.DeepCopyObject().(hooks.Request)
	cluster := hookrequest.ClusterOf(request)
	// Only a ClusterClass asks for an upgrade plan.
	if cluster == nil || h.hook.Hook == "GenerateUpgradePlan" {
		return nil
	}
	cluster.Spec.Topology = clusterv1.Topology{}
	r, err := c.send(ctx, h, h.path(), request)
	if err != nil {
		return err
	}
	var answer hooks.CommonResponse
	switch s := c.about("handler " + h.name); {
	case r.fault != nil && r.fault.OfEndpoint():
		s.add(needsTopology, "it could not be tried with a Cluster that has no topology, as the extension went away: %v", r.fault)
	case r.fault != nil:
		s.add(needsTopology, "it crashes on a Cluster with no topology: %v", r.fault)
	case jsoncodec.Unmarshal(r.Body, &answer, protocol.MaxResponseValues) != nil || answer.Status != hooks.StatusSuccess:
		s.add(needsTopology, "it fails on a Cluster with no topology: %s", cmp.Or(answer.Message, "no message"))
	}
	return nil
}
