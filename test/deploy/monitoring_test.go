package deploy

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"
)

func monitoring(t *testing.T) string {
	t.Helper()
	return run(t, command("kubectl", "kustomize", "config/monitoring"))
}

func alerts(t *testing.T) monitoringv1.PrometheusRuleSpec {
	t.Helper()
	return find[monitoringv1.PrometheusRule](t, monitoring(t), "PrometheusRule").Spec
}

func dashboardQueries(t *testing.T) []string {
	t.Helper()
	g := NewWithT(t)
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	g.Expect(json.Unmarshal([]byte(find[corev1.ConfigMap](t, monitoring(t), "ConfigMap").Data["runtime-sdk.json"]), &dashboard)).To(Succeed())
	var queries []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.ReplaceAll(target.Expr, "$__rate_interval", "5m"))
		}
	}
	g.Expect(queries).NotTo(BeEmpty())
	return queries
}

func writeRules(t *testing.T, rules monitoringv1.PrometheusRuleSpec) string {
	t.Helper()
	encoded, err := yaml.Marshal(rules)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return writeFile(t, filepath.Join(t.TempDir(), "rules.yaml"), string(encoded))
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	rules, cases := alerts(t), readFile(t, "testdata/alerts_test.yaml")
	for _, rule := range rules.Groups[0].Rules {
		NewWithT(t).Expect(cases).To(ContainSubstring("alertname: " + rule.Alert + "\n"))
	}
	run(t, command("promtool", "test", "rules", writeFile(t, filepath.Join(filepath.Dir(writeRules(t, rules)), "test.yaml"), cases)))
}

func TestDashboardQueriesParse(t *testing.T) {
	group := monitoringv1.RuleGroup{Name: "dashboard"}
	for i, query := range dashboardQueries(t) {
		group.Rules = append(group.Rules, monitoringv1.Rule{Record: fmt.Sprintf("query%d", i), Expr: intstr.FromString(query)})
	}
	run(t, command("promtool", "check", "rules", writeRules(t, monitoringv1.PrometheusRuleSpec{Groups: []monitoringv1.RuleGroup{group}})))
}
