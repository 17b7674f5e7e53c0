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
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

// maxCallsToSettle is how often a handler is called before its message counts as changing at every call.
const maxCallsToSettle = 6

func (c *checker) checkHandlers(ctx context.Context, handlers []handler) error {
	if err := c.checkInputs(ctx, handlers); err != nil {
		return err
	}
	// DiscoverVariables is called first, because the sample request for patches uses the examples that it returns.
	rank := func(h handler) int { return -slices.Index([]string{"DiscoverVariables"}, h.hook.Hook) }
	slices.SortStableFunc(handlers, func(a, b handler) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a.name, b.name)) })

	type call struct {
		handler
		request hooks.Request
	}
	var answering []call
	for _, h := range handlers {
		request, err := c.request(ctx, h)
		if err != nil && ctx.Err() == nil && !cli.IsUsage(err) {
			c.about("handler "+h.name).add(noRequest, "it was not called, because its request could not be made: %v", err)
			continue
		}
		var answers bool
		if err == nil {
			answers, err = c.checkHandler(ctx, h, request)
		}
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		if answers && !slices.ContainsFunc(answering, func(other call) bool { return other.name == h.name }) {
			answering = append(answering, call{h, request.Request})
		}
		c.report.Handlers = append(c.report.Handlers, h.name)
	}
	slices.Sort(c.report.Handlers)
	c.report.Handlers = slices.Compact(c.report.Handlers)

	// This check comes last, because it may crash the extension.
	for _, each := range answering {
		if err := c.checkWithoutTopology(ctx, each.handler, each.request); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) send(ctx context.Context, h handler, path string, request hooks.Request) (reply, error) {
	body, err := jsoncodec.Marshal(c.target.WithSettings(request))
	if err != nil {
		return reply{}, fmt.Errorf("preparing the request for %s: %w", h.name, err)
	}
	return c.post(ctx, path, body, h.timeout, protocol.MaxBodyBytes), nil
}

// checkHandler sends one request twice, and reports whether the handler answered Success.
func (c *checker) checkHandler(ctx context.Context, h handler, prepared render.Request) (bool, error) {
	s, request := c.about("handler "+h.name), prepared.Request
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
		if responses[i] = read(s, h.hook, h.path(), r); responses[i] == nil {
			return false, nil
		}
		if r.duration > h.timeout/2 {
			s.add(slow, "it used more than half of its timeout of %s", h.timeout)
		}
	}

	first, second := responses[0].GetCommonResponse(), responses[1].GetCommonResponse()
	if err := c.checkMessageSettles(ctx, s, h, request, first.Message, second.Message); err != nil {
		return false, err
	}
	if first.Status != second.Status {
		s.add(unstableAnswer, "equal requests got the statuses %.32q and %.32q", first.Status, second.Status)
	}
	if first.Status == hooks.StatusFailure {
		s.add(refusedSample, "it answers Failure: %s", first.Message)
	} else if second.Status == hooks.StatusFailure {
		s.add(refusedSample, "it answers Failure: %s", second.Message)
	}
	if first.Status != hooks.StatusSuccess || second.Status != hooks.StatusSuccess {
		return false, nil
	}
	return true, c.checkPayloads(ctx, s, prepared, responses)
}

// checkMessageSettles allows a message that changes a few times, as it does when the first call starts some work.
func (c *checker) checkMessageSettles(ctx context.Context, s scope, h handler, request hooks.Request, previous, last string) error {
	for calls := 2; previous != last; calls++ {
		if calls == maxCallsToSettle {
			s.add(unstableMessage, "%d equal requests each got another message than the one before, the last two %.200q and %.200q", calls, previous, last)
			return nil
		}
		r, err := c.send(ctx, h, h.path(), request)
		if err != nil {
			return err
		}
		response := read(s, h.hook, h.path(), r)
		if response == nil {
			return nil
		}
		previous, last = last, response.GetCommonResponse().Message
	}
	return nil
}

func (c *checker) checkWithoutTopology(ctx context.Context, h handler, request hooks.Request) error {
	request = request.DeepCopyObject().(hooks.Request)
	cluster := hookrequest.ClusterOf(request)
	// GenerateUpgradePlan is called only for a Cluster with a topology.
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
		s.add(needsTopology, "it could not be called for a Cluster with no topology, because the extension became unreachable: %v", r.fault)
	case r.fault != nil:
		s.add(needsTopology, "it crashes on a Cluster with no topology: %v", r.fault)
	case jsoncodec.Unmarshal(r.Body, &answer, protocol.MaxResponseValues) != nil || answer.Status != hooks.StatusSuccess:
		s.add(needsTopology, "it fails on a Cluster with no topology: %s", cmp.Or(answer.Message, "no message"))
	}
	return nil
}
