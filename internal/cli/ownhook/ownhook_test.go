package ownhook_test

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/internal/cli/ownhook"
)

// documentWith describes the hook Ping, whose request has a schema.
func documentWith(schema string) string {
	return `
openapi: 3.0.0
paths:
  /example.com/v1/ping/{name}:
    post:
      x-runtime-hook: Ping
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Request'}}}}
      responses: {200: {content: {application/json: {schema: {type: object}}}}}
components: {schemas: {Request: ` + schema + `}}`
}

func sample(t *testing.T, schema string) ([]byte, error) {
	hooks, err := ownhook.Read([]string{"-"}, strings.NewReader(documentWith(schema)), runtimecatalog.New())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	request, err := hooks[0].Sample(&clusterv1.Cluster{Spec: clusterv1.ClusterSpec{Paused: new(true)}})
	if err != nil {
		return nil, err
	}
	return json.Marshal(request)
}

func TestASampleHasEveryRequiredField(t *testing.T) {
	NewWithT(t).Expect(sample(t, `{type: object, required: [text, time, count, flag, list, mode, port, inner], properties: {
  text: {type: string}, time: {type: string, format: date-time}, count: {type: integer, minimum: 3}, flag: {type: boolean}, list: {type: array},
  mode: {type: string, enum: [a, b]}, port: {oneOf: [{type: integer}, {type: string}]}, optional: {type: string},
  inner: {type: object, required: [zone], properties: {zone: {type: string, example: west}}},
  cluster: {properties: {spec: {properties: {topology: {properties: {classRef: {}}}}}}}}}`)).To(MatchJSON(`{
		"apiVersion": "example.com/v1", "kind": "PingRequest", "text": "fake", "time": "2000-01-01T00:00:00Z", "count": 3, "flag": false,
		"list": [], "mode": "a", "port": 1, "inner": {"zone": "west"}, "cluster": {"metadata": {}, "spec": {"paused": true}}}`))
}

func TestASchemaThatRequiresItselfHasNoSample(t *testing.T) {
	_, err := sample(t, `{required: [a], properties: {a: {$ref: '#/components/schemas/Request'}}}`)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("requires too many values: pass --request")))
}

func TestAnIncompleteDocumentIsRefused(t *testing.T) {
	for cause, response := range map[string]string{
		"needs an application/json schema": "{}", "does not match any schema": "{schema: {$ref: '#/components/schemas/Missing'}}",
	} {
		document := strings.Replace(documentWith("{}"), "{schema: {type: object}}", response, 1)
		_, err := ownhook.Read([]string{"-"}, strings.NewReader(document), runtimecatalog.New())
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(cause)))
	}
}
