package faults

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
)

const (
	beforeCreate       = "BeforeClusterCreate"
	afterInitialized   = "AfterControlPlaneInitialized"
	beforeUpgrade      = "BeforeClusterUpgrade"
	beforePlaneUpgrade = "BeforeControlPlaneUpgrade"
	afterPlaneUpgrade  = "AfterControlPlaneUpgrade"
	afterUpgrade       = "AfterClusterUpgrade"
	beforeDelete       = "BeforeClusterDelete"
)

// offers says which hooks each server has a handler for, and whether its failure policy is Ignore.
var offers = []struct {
	hooks  []string
	ignore bool
}{
	{hooks: []string{beforeCreate, afterInitialized, beforeUpgrade, beforePlaneUpgrade, afterPlaneUpgrade, afterUpgrade, beforeDelete}},
	{hooks: []string{beforeCreate, beforeUpgrade, beforeDelete}},
	{hooks: []string{beforeCreate, beforePlaneUpgrade, beforeDelete}, ignore: true},
	{},
}

// serverFaults replace every answer of a server for a while. nil stands for a server that is down.
var serverFaults = []*harness.Reply{
	nil,
	{Status: http.StatusServiceUnavailable},
	{Status: http.StatusInternalServerError, Delay: time.Second},
	{Status: http.StatusOK, Body: "<html>"},
}

// server is a mock extension. ExtensionConfigs reach it at different paths, so it knows which one a call is for.
type server struct {
	*run
	id    int
	mock  *harness.Mock
	fault atomic.Pointer[harness.Reply]
	// handlers maps the name of each handler to its hook.
	handlers  map[string]string
	discovery string
}

func startServers(r *run) []*server {
	var servers []*server
	for id, offer := range offers {
		s, policy := &server{run: r, id: id, handlers: map[string]string{}}, `"failurePolicy":"Fail"`
		if offer.ignore {
			policy = `"failurePolicy":"Ignore"`
		}
		var listed []string
		for _, hook := range offer.hooks {
			name := fmt.Sprintf("%s-%d", strings.ToLower(hook), id)
			s.handlers[name], listed = hook, append(listed, harness.Offer(name, hook, policy))
		}
		s.discovery = mockext.Discovered(listed...)
		s.mock = mockext.NewWithOptions(r.t, mockext.Options{Handler: s, Record: mockext.RecordCounts})
		servers = append(servers, s)
	}
	return servers
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Cluster                                struct{ Metadata struct{ Name string } }
		ToKubernetesVersion, KubernetesVersion string
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil || r.Context().Err() != nil {
		return // the caller has gone
	}
	handler, reply := path.Base(r.URL.Path), harness.Reply{Body: harness.Pass}
	a := answer{at: time.Now(), address: strings.Split(r.URL.Path, "/")[1], operation: operation{
		cluster: request.Cluster.Metadata.Name, hook: s.handlers[handler], version: cmp.Or(request.ToKubernetesVersion, request.KubernetesVersion),
	}}
	switch fault := s.fault.Load(); {
	case fault != nil:
		reply, a.outcome = *fault, unusable
	case handler == mockext.Discovery:
		reply.Body = s.discovery
	case a.hook == "":
		reply.Status = http.StatusNotFound
	case s.history.count(a.address, a.operation, held) < s.holds(a):
		reply.Body, a.outcome = harness.Block(1, "not yet"), held
		if s.holds(a) == 1 || a.hook == afterInitialized { // that hook cannot block
			reply.Body = mockext.Fail("not now")
		}
	default:
		a.outcome = passed
	}
	if a.hook != "" {
		s.history.addAnswer(a)
	}
	reply.ServeHTTP(w, r)
}

// holds returns how often the handler blocks or fails this operation before it lets it pass.
func (s *server) holds(a answer) int {
	hash := fnv.New32a()
	fmt.Fprint(hash, s.seed, a.address, a.operation)
	return []int{0, 0, 0, 0, 0, 1, 2}[hash.Sum32()%7]
}
