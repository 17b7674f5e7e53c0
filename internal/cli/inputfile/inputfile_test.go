package inputfile_test

import (
	"bytes"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
)

const (
	cluster = `apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: prod
  annotations: {owner: Zoë, since: "2024-01-02", script: "echo ${HOME}"}
spec:
  paused: true
  topology:
    classRef: {name: quick}
    version: v1.33.0
`
	secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {a: '${NOT_OURS}'}\n"
)

func edited(old, replacement string) string { return strings.Replace(cluster, old, replacement, 1) }

func asJSON(text string) string {
	data, _ := yaml.YAMLToJSON([]byte(text))
	return string(data)
}

func asUTF16(text string, order unicode.Endianness, bom unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
	return encoded
}

func TestCommonEncodingsAndLayouts(t *testing.T) {
	want, err := inputfile.Cluster("-", strings.NewReader(cluster))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(want.Annotations).To(HaveKeyWithValue("owner", "Zoë"))
	crlf := strings.ReplaceAll(cluster, "\n", "\r\n")
	for name, text := range map[string]string{
		"JSON":                   asJSON(cluster),
		"JSON stream":            asJSON(secret) + "\n" + asJSON(cluster),
		"JSON array":             "[" + asJSON(secret) + "," + asJSON(cluster) + "]",
		"JSON documents":         asJSON(secret) + "\n---\n" + asJSON(cluster),
		"several documents":      "---\n# nothing\n---\n" + secret + "--- # next\n" + cluster + "---\n",
		"List":                   "apiVersion: v1\nkind: List\nitems:\n- " + asJSON(secret) + "\n- " + asJSON(cluster),
		"another group's kind":   "apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\n---\n" + cluster,
		"BOM":                    "\ufeff" + cluster,
		"BOM and JSON":           "\ufeff" + asJSON(cluster),
		"joined files with BOMs": "\ufeff" + secret + "---\n\ufeff" + cluster,
		"CRLF":                   crlf,
		"PowerShell":             asUTF16(crlf, unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE with no BOM":   asUTF16(cluster, unicode.BigEndian, unicode.IgnoreBOM),
		"YAML 1.1 boolean":       edited("true", "yes"),
		"v1beta1":                strings.Replace(edited("v1beta2", "v1beta1"), "classRef: {name: quick}", "class: quick", 1),
		"unquoted date":          edited(`"2024-01-02"`, "2024-01-02"),
		"merge key":              edited("{name: quick}", "{<<: {name: slow}, name: quick}"),
		"kubectl get": edited("  annotations: {", "  managedFields: [{manager: kubectl}]\n  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{}', ") +
			"status: {phase: Provisioned, fromTheFuture: 1}\n",
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(inputfile.Cluster("-", strings.NewReader(text))).To(Equal(want))
		})
	}
}

func TestWrongFilesNameTheCause(t *testing.T) {
	for cause, text := range map[string]string{
		"2 objects of kind Cluster (Cluster prod, Cluster test)":   cluster + "---\n" + edited("prod", "test"),
		"no Cluster of cluster.x-k8s.io, only: Secret s":           secret,
		`apiVersion is "cluster.x-k8s.io/v1alpha4"`:                edited("v1beta2", "v1alpha4"),
		`unknown field "spec.topology.classRef"`:                   edited("v1beta2", "v1beta1"),
		"write $${V} if it is meant literally":                     edited("v1.33.0", "${V}"),
		"has the unfilled variable ${W}":                           edited("v1.33.0", "$${V}-${W}"),
		"spec.topology.version has the unfilled variable ${V:=v1}": edited("v1.33.0", "${V:=v1}"),
		"line 9 has the unfilled variable ${CLASS}":                edited("quick", "${CLASS}"),
		`"spec.version": did you mean spec.topology.version?`:      edited("    version", "  version"),
		`"spec.pasued": check its spelling`:                        edited("paused", "pasued"),
		"spec.topology.version has a number where a string":        edited("v1.33.0", "1.33"),
		`line 11: duplicate field "apiVersion"`:                    cluster + secret,
		`duplicate field "kind"`:                                   `{"kind": "Cluster", "kind": "Secret"}`,
		"an alias contains itself":                                 "a: &a [*a]",
		"render it first":                                          edited("prod", "{{ .Values.name }}"),
		"line 5 is not UTF-8":                                      edited("ë", "\xeb"),
		"line 1 is a Markdown fence":                               "```yaml\n" + cluster + "```",
		"line 1 is a // comment":                                   "// mine\n{\n  \"kind\": \"Cluster\"\n}",
		"line 4 is indented with a tab":                            edited("  name", "\tname"),
		"line 2 has a no-break space":                              edited("kind: ", "kind:\u00a0"),
		"it is empty":                                              "# nothing\n---\n",
		"cut off":                                                  asJSON(cluster)[:50],
		"is not an object":                                         "NAME PHASE\nprod Provisioned",
	} {
		t.Run(cause, func(t *testing.T) {
			_, err := inputfile.Cluster("-", strings.NewReader(text))
			NewWithT(t).Expect(err).To(MatchError(And(HavePrefix("standard input: "), ContainSubstring(cause))))
		})
	}
}

func TestALiteralPlaceholderCanBePassed(t *testing.T) {
	withValue := func(value string) string {
		return cluster + "    variables: [{name: args, value: {ip: '" + value + "'}}]\n"
	}
	for name, c := range map[string]struct{ text, want string }{
		"escaped":                 {withValue("$${IP}:$${PORT:=1}"), "${IP}:${PORT:=1}"},
		"a script is not changed": {withValue("echo $${IP} ${IP}"), "echo $${IP} ${IP}"},
		"dollars alone":           {withValue("pa$$word"), "pa$$word"},
		"from an API server":      {strings.Replace(withValue("${IP}-$${IP}"), "name: prod", "name: prod\n  uid: a1", 1), "${IP}-$${IP}"},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(inputfile.Cluster("-", strings.NewReader(c.text))).To(
				HaveField("Spec.Topology.Variables", ConsistOf(HaveField("Value.Raw", MatchJSON(`{"ip":"`+c.want+`"}`)))))
		})
	}
}

func TestAV1beta1ClusterInARequestIsConverted(t *testing.T) {
	g := NewWithT(t)
	decode := func(spec string) (*hooksv1.BeforeClusterCreateRequest, error) {
		objects, err := inputfile.Objects("-", strings.NewReader("cluster: {apiVersion: cluster.x-k8s.io/v1beta1, spec: "+spec+"}"))
		g.Expect(err).NotTo(HaveOccurred())
		request := &hooksv1.BeforeClusterCreateRequest{}
		return request, objects[0].Decode(request)
	}
	g.Expect(decode("{infrastructureRef: {apiVersion: example.com/v1, name: a}}")).To(HaveField("Cluster.Spec.InfrastructureRef.APIGroup", "example.com"))
	_, err := decode("{pasued: true}")
	g.Expect(err).To(MatchError(ContainSubstring(`unknown field "spec.pasued"`)))
}

func TestJSON(t *testing.T) {
	g := NewWithT(t)
	g.Expect(inputfile.JSON("-", strings.NewReader("---\n200: {big: 9007199254740993, text: '${X}'}\n"))).
		To(BeEquivalentTo(`{"200":{"big":9007199254740993,"text":"${X}"}}`))
	_, err := inputfile.JSON("-", strings.NewReader("a: 1\n---\nb: 2"))
	g.Expect(err).To(MatchError(ContainSubstring("2 documents")))
	_, err = inputfile.JSON(t.TempDir(), nil)
	g.Expect(err).To(MatchError(ContainSubstring("it is a directory")))
}

func FuzzCluster(f *testing.F) {
	f.Add([]byte(cluster))
	f.Add([]byte(asJSON(cluster)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := inputfile.Cluster("-", bytes.NewReader(data)); err == nil && c.Name == "" {
			t.Error("a Cluster with no name was accepted")
		}
	})
}
