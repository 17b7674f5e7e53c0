package patches_test

import (
	"testing"

	. "github.com/onsi/gomega"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/patches"
)

func TestGetReadsAPath(t *testing.T) {
	g := NewWithT(t)
	variables, err := patches.MergeVariables(
		[]hooksv1.Variable{
			variable("proxy", `{"http":"h","unset":null,"hosts":[{"name":"n"}],"port":80}`), variable("zones", `["a","b"]`),
			variable("builtin", `{"cluster":{"name":"c"}}`), variable("with.dot", `"d"`), variable("huge", `{"x":`+manyValues+`}`),
		},
		[]hooksv1.Variable{variable("builtin", `{"controlPlane":{"version":"v"}}`)})
	g.Expect(err).NotTo(HaveOccurred())

	for path, want := range map[string]string{
		"proxy.http": "h", "proxy.hosts[0].name": "n", "zones[1]": "b", "builtin.cluster.name": "c", "builtin.controlPlane.version": "v", "with.dot": "d",
		"proxy.https": "", "proxy.HTTP": "", "proxy.unset": "", "proxy.unset.below": "", "other.http": "", "other[0]": "",
	} {
		value, found, err := patches.Get[string](variables, path)
		g.Expect(value, err).To(Equal(want), path)
		g.Expect(found).To(Equal(want != ""), path)
	}
	for path, cause := range map[string]string{
		"proxy.port":       "variable proxy.port: json: cannot unmarshal number",
		"proxy.http.below": "proxy.http is not an object",
		"proxy[0]":         "proxy is not a list",
		"zones[2]":         "zones has no element 2",
		"zones[-1]":        "not a path",
		"other[":           "not a path",
		"proxy..http":      "not a path",
		"huge.x":           "more than 50000 values",
	} {
		_, found, err := patches.Get[string](variables, path)
		g.Expect(err).To(MatchError(ContainSubstring(cause)), path)
		g.Expect(found).To(BeFalse())
	}
}
