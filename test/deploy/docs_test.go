package deploy

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

func TestOperatingGuideNamesEveryFlagAndAlert(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	guide := readFile(t, filepath.Join(testenv.Root(), "docs", "operating.md"))
	flags := regexp.MustCompile(`(?m)^      (--[a-z-]+)`).FindAllStringSubmatch(run(t, command(releasedBinary(t), "manager", "--help")), -1)
	g.Expect(flags).NotTo(BeEmpty())
	for _, match := range flags {
		if flag := match[1]; !strings.HasPrefix(flag, "--log-") && flag != "--vmodule" {
			g.Expect(guide).To(ContainSubstring("`" + flag + "`"))
		}
	}
	for _, rule := range alerts(t).Groups[0].Rules {
		g.Expect(guide).To(ContainSubstring("`" + rule.Alert + "`"))
	}
}
