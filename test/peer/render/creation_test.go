package render

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	gocmp "github.com/google/go-cmp/cmp"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// place identifies an object of a topology, whatever its name.
func place(o *object) string {
	labels := o.GetLabels()
	return o.GetKind() + " " + labels[clusterv1.ClusterTopologyMachineDeploymentNameLabel] + "/" + labels[clusterv1.ClusterTopologyMachinePoolNameLabel]
}

// expectSameCreation compares the objects and the requests for a new Cluster.
func (s *scenario) expectSameCreation(inputs []*object) {
	rendered, problem := s.render(inputs)
	s.Expect(problem).To(BeEmpty())
	s.Expect(s.create(inputs)).To(Succeed())
	s.Eventually(func() int { return len(s.createdIn(s.namespace)) }).Should(Equal(len(rendered.Objects)), s.topologyProblem)

	ours := map[string]*object{}
	for _, o := range rendered.Objects {
		ours[place(o.Object)] = o.Object
	}
	created, controlPlane := s.createdIn(s.namespace), ""
	standIns := []string{string(s.cluster().UID), "00000000-0000-0000-0000-000000000000"}
	for _, o := range created {
		s.Expect(ours).To(HaveKey(place(o)))
		standIn := ours[place(o)].GetName()
		s.Expect(standIn).To(HaveLen(len(o.GetName())))
		standIns = append(standIns, o.GetName(), standIn)
		if strings.HasSuffix(o.GetKind(), "ControlPlane") {
			controlPlane = o.GetName()
		}
	}
	withStandIns := strings.NewReplacer(standIns...).Replace
	for _, theirs := range created {
		// The providers' objects are watched at one version, and their CRDs have no conversion.
		theirs = theirs.DeepCopy()
		theirs.SetAPIVersion(appliedVersion(theirs))
		s.expectEqual(place(theirs), withStandIns(encode(asSent(theirs.Object))), encode(asSent(s.withDefaults(ours[place(theirs)]).Object)))
	}

	// Until it has created them, upstream generates new names at each attempt. The first requests with the final names are those that count.
	sent := s.extension.callsAbout(s.namespace, true)
	theirs := slices.DeleteFunc(s.extension.callsAbout(s.namespace, false), func(c call) bool { return !strings.Contains(c.body, `"`+controlPlane+`"`) })
	s.Expect(len(theirs)).To(BeNumerically(">=", len(sent)))
	if len(sent) == 0 {
		s.Expect(theirs).To(BeEmpty())
	}
	for i, c := range sent {
		s.Expect(theirs[i].hook).To(Equal(c.hook))
		s.expectEqual(c.hook, s.comparableRequest(withStandIns(theirs[i].body)), s.comparableRequest(c.body))
	}
}

func appliedVersion(o *object) string { return o.GetManagedFields()[0].APIVersion }

func (s *scenario) expectEqual(what, theirs, ours string) {
	s.t.Helper()
	var a, b tree
	s.Expect(cmp.Or(json.Unmarshal([]byte(theirs), &a), json.Unmarshal([]byte(ours), &b))).To(Succeed())
	if diff := gocmp.Diff(a, b); diff != "" {
		s.t.Fatalf("%s differs (-upstream +ours):\n%s", what, diff)
	}
}

// withDefaults passes a MachineDeployment or a MachinePool through upstream's webhooks, as upstream's own was.
func (s *scenario) withDefaults(o *object) *object {
	if o = o.DeepCopy(); o.GroupVersionKind().Group == clusterv1.GroupVersion.Group {
		name := o.GetName()
		o.SetName("dry-run")
		s.Expect(s.Client.Create(s.t.Context(), o, client.DryRunAll)).To(Succeed())
		o.SetName(name)
	}
	return o
}

// asSent removes what the API server adds, and the owner references.
func asSent(o tree) tree {
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "ownerReferences"} {
		unstructured.RemoveNestedField(o, "metadata", field)
	}
	return o
}

// comparableRequest sorts the items and removes their UIDs, because upstream lists workers in any order.
func (s *scenario) comparableRequest(body string) string {
	var request tree
	s.Expect(json.Unmarshal([]byte(body), &request)).To(Succeed())
	var items []tree
	for _, item := range request["items"].([]any) {
		delete(item.(tree), "uid")
		asSent(item.(tree)["object"].(tree))
		items = append(items, item.(tree))
	}
	slices.SortFunc(items, func(a, b tree) int {
		return strings.Compare(encode(a["holderReference"]), encode(b["holderReference"]))
	})
	request["items"] = items
	return encode(request)
}
