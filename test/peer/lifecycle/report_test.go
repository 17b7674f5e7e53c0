package lifecycle

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

const reportedLogLines = 6

// reportFailure logs the namespace's objects, its calls and the end of each manager's log. The artifact directory gets them in full.
func (s *site) reportFailure() {
	if !s.t.Failed() {
		return
	}
	ctx := context.WithoutCancel(s.t.Context())
	var summary, objects strings.Builder
	for _, kind := range slices.Concat([]schema.GroupVersionKind{clusterKind, eventKind}, partKinds) {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		if err := s.rig.Client.List(ctx, list, client.InNamespace(s.Namespace)); err != nil {
			fmt.Fprintf(&summary, "Cannot list %s: %v\n", kind.Kind, err)
		}
		for _, object := range list.Items {
			summary.WriteString(summarize(&object))
			if manifest, err := yaml.Marshal(object.Object); err == nil && kind != secretKind {
				fmt.Fprintf(&objects, "---\n%s", manifest)
			}
		}
	}
	s.t.Logf("Namespace %s:\n%s", s.Namespace, &summary)
	s.t.Logf("Calls:\n%s", s.rig.extension.describeCalls(s.Namespace))
	s.keep("objects.yaml", objects.String())

	for name, manager := range map[string]*kit.Manager{
		"core": s.rig.core, "bootstrap": s.rig.bootstrap, "control-plane": s.rig.controlPlane, "in-memory": s.rig.inMemory, "runtime-sdk": s.rig.ours,
	} {
		lines := logLines(manager, s.Namespace)
		s.t.Logf("Log of %s:\n%s", name, strings.Join(lines[max(0, len(lines)-reportedLogLines):], "\n"))
		s.keep(name+".log", strings.Join(lines, "\n"))
	}
}

func (s *site) keep(name, content string) {
	path := filepath.Join(s.t.ArtifactDir(), fmt.Sprintf("%s-%s-%s", s.rig.name, s.Namespace, name))
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		s.t.Log(err)
	}
}

func logLines(manager *kit.Manager, containing string) []string {
	return slices.DeleteFunc(strings.Split(manager.Output(), "\n"), func(line string) bool { return !strings.Contains(line, containing) })
}

func summarize(object *unstructured.Unstructured) string {
	if object.GroupVersionKind() == eventKind {
		if field(object, "type") != "Warning" {
			return ""
		}
		return fmt.Sprintf("Event %s %s: %s\n", object.GetName(), field(object, "reason"), field(object, "message"))
	}
	annotations := object.GetAnnotations()
	delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
	text := fmt.Sprintf("%s %s %s deleting=%t %v %v\n", object.GetKind(), object.GetName(), field(object, "spec", "version"),
		object.GetDeletionTimestamp() != nil, object.GetFinalizers(), annotations)
	for _, condition := range conditionsOf(object) {
		if condition.Message != "" {
			text += fmt.Sprintf("  %s=%s: %s\n", condition.Type, condition.Status, strings.Join(strings.Fields(condition.Message), " "))
		}
	}
	return text
}

// conditionsOf returns nothing for an object whose conditions are not the standard ones.
func conditionsOf(object *unstructured.Unstructured) []metav1.Condition {
	var typed struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed); err != nil {
		return nil
	}
	return typed.Status.Conditions
}
