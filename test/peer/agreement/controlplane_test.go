package agreement

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	kubeadm "sigs.k8s.io/cluster-api/controlplane/kubeadm/pkg"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/pkg/desiredstate"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

const kubeadmSpec = `{"kubeadmConfigSpec":{"initConfiguration":{"nodeRegistration":{"name":"n"}},"joinConfiguration":{"nodeRegistration":{"name":"n"}}}}`

// settingsOf returns merge patches that set each field below t to a value, and to the empty value of its type.
func settingsOf(t reflect.Type, path string) []string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	var patches, values []string
	switch {
	case t == reflect.TypeFor[metav1.Time]():
		values = []string{`"2020-01-02T00:00:00Z"`}
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name != "" || field.Anonymous {
				patches = append(patches, settingsOf(field.Type, strings.Trim(path+"."+name, "."))...)
			}
		}
	case t.Kind() == reflect.Slice:
		one, _ := json.Marshal(reflect.MakeSlice(t, 1, 1).Interface()) // an element without fields always encodes
		values = []string{string(one), "[]"}
	case t.Kind() == reflect.Map:
		zero, _ := json.Marshal(reflect.Zero(t.Elem()).Interface())
		values = []string{`{"a":` + string(zero) + `}`, "{}"}
	case t.Kind() == reflect.String:
		values = []string{`"a"`, `""`}
	case t.Kind() == reflect.Bool:
		values = []string{"true", "false"}
	default:
		values = []string{"30"}
	}
	for _, value := range values {
		patches = append(patches, setting(path, value))
	}
	return patches
}

// replacedByUpstream returns how many of two Machines are out of date after a patch: the first, and one that joined it.
func replacedByUpstream(t *testing.T, patch string) (replaced int) {
	g, now, cluster := NewWithT(t), metav1.Now(), &clusterv1.Cluster{}
	planeWith := func(spec []byte, err error) *controlplanev1.KubeadmControlPlane {
		plane := &controlplanev1.KubeadmControlPlane{Spec: controlplanev1.KubeadmControlPlaneSpec{Version: "v1.34.0"}}
		g.Expect(json.Unmarshal(spec, &plane.Spec), err).To(Succeed(), patch)
		return plane
	}
	before, after := planeWith([]byte(kubeadmSpec), nil), planeWith(jsonpatch.MergePatch([]byte(kubeadmSpec), []byte(patch)))
	for _, joined := range []bool{false, true} {
		machine, err := desiredstate.ComputeDesiredMachine(before, cluster, "", nil)
		g.Expect(err).NotTo(HaveOccurred())
		machine.CreationTimestamp, machine.Status.CertificatesExpiryDate = metav1.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), metav1.NewTime(now.AddDate(0, 0, 20))
		machine.Spec.Bootstrap.ConfigRef.Name = machine.Name
		config, err := desiredstate.ComputeDesiredKubeadmConfig(before, cluster, joined, machine.Name, nil)
		g.Expect(err).NotTo(HaveOccurred())
		upToDate, _, err := kubeadm.UpToDate(t.Context(), nil, cluster, machine, after, &now, nil, map[string]*bootstrapv1.KubeadmConfig{machine.Name: config})
		g.Expect(err).NotTo(HaveOccurred(), patch)
		if !upToDate {
			replaced++
		}
	}
	return replaced
}

// predictedByDiff returns the effect of each patch on the control plane's Machines. Each is for a Cluster of its own.
func predictedByDiff(t *testing.T, patches []string) []string {
	requests := make([]hooksv1.GeneratePatchesRequest, len(patches))
	for i := range patches {
		requests[i].Items = []hooksv1.GeneratePatchesRequestItem{{
			UID:             types.UID(strconv.Itoa(i)),
			HolderReference: hooksv1.HolderReference{Kind: "Cluster", Name: strconv.Itoa(i), FieldPath: "spec.controlPlaneRef"},
			Object:          runtime.RawExtension{Raw: []byte(`{"kind":"KubeadmControlPlaneTemplate","spec":` + setting("template.spec", kubeadmSpec) + `}`)},
		}}
	}
	old := extensionWith(t, "GeneratePatches", 1, func(int, []byte) string { return `{"status":"Success"}` })
	next := extensionWith(t, "GeneratePatches", 1, func(_ int, request []byte) string {
		uid := convert[hooksv1.GeneratePatchesRequest](t, apiextensionsv1.JSON{Raw: request}).Items[0].UID
		i, _ := strconv.Atoi(string(uid))
		return fmt.Sprintf(`{"status":"Success","items":[{"uid":%q,"patchType":"JSONMergePatch","patch":%s}]}`, uid, asJSON(t, []byte(setting("spec.template.spec", patches[i]))))
	})
	cmd := exec.CommandContext(t.Context(), kit.Build(t, "."), slices.Concat([]string{"diff", "GeneratePatches", "-o", "json", "--request", "-"}, target(t, old), target(t, next))...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(asJSON(t, requests)), &stderr
	output, _ := cmd.Output() // a difference is exit status 1
	var report struct {
		Clusters []struct{ Machines []struct{ Effect string } }
	}
	NewWithT(t).Expect(json.Unmarshal(output, &report)).To(Succeed(), stderr.String())
	NewWithT(t).Expect(report.Clusters).To(HaveLen(len(patches)))
	effects := make([]string, len(patches))
	for i, cluster := range report.Clusters {
		effects[i] = cluster.Machines[0].Effect
	}
	return effects
}

func TestDiffAndKubeadmControlPlaneAgreeOnWhatReplacesMachines(t *testing.T) {
	t.Parallel()
	patches := append(settingsOf(reflect.TypeFor[controlplanev1.KubeadmControlPlaneTemplateResourceSpec](), ""),
		setting("kubeadmConfigSpec.format", `"cloud-config"`), setting("kubeadmConfigSpec.joinConfiguration.nodeRegistration.imagePullPolicy", `"IfNotPresent"`),
		setting("kubeadmConfigSpec", `{"initConfiguration":{"skipPhases":["a"]},"joinConfiguration":{"skipPhases":["a"]}}`))
	// These only name new Machines, and upstream's function fails on a name that is not random.
	patches = slices.DeleteFunc(patches, func(patch string) bool { return strings.HasPrefix(patch, `{"machineNaming"`) })
	counts := map[string]int{}
	for i, effect := range predictedByDiff(t, patches) {
		counts[effect]++
		if replaced := replacedByUpstream(t, patches[i]); effect == "Kept" && replaced > 0 || effect == "Replaced" && replaced < 2 {
			t.Errorf("%s: diff says %s, and upstream replaces %d of 2 Machines", patches[i], effect, replaced)
		}
	}
	t.Log(counts)
	NewWithT(t).Expect(counts).To(And(HaveLen(3), HaveEach(BeNumerically(">", 20))))
}
