package version

import (
	"runtime/debug"
	"testing"

	. "github.com/onsi/gomega"
)

func TestVersionComesFromTheLinkerOrElseTheModule(t *testing.T) {
	g := NewWithT(t)
	installed := &debug.BuildInfo{
		Main:     debug.Module{Version: "v1.0.0"},
		Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: "abc"}},
	}
	g.Expect(describe("v1.1.0", installed)).To(And(HaveField("Version", "v1.1.0"), HaveField("Commit", "abc")))
	g.Expect(describe("", installed).Version).To(Equal("v1.0.0"))
	g.Expect(describe("", &debug.BuildInfo{}).Version).To(Equal("(devel)"))
}
