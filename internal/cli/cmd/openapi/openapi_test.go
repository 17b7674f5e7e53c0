package openapi_test

import (
	"bytes"
	"encoding/base64"
	"html"
	"os"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/openapi"
)

func printed(t *testing.T, args ...string) string {
	t.Helper()
	var out bytes.Buffer
	root := cli.NewRoot(openapi.New())
	root.SetOut(&out)
	root.SetArgs(append([]string{"openapi"}, args...))
	NewWithT(t).Expect(cli.Run(t.Context(), root)).To(BeZero())
	return out.String()
}

func TestItPrintsThePublishedDocument(t *testing.T) {
	g := NewWithT(t)
	published, err := os.ReadFile("../../../../docs/openapi.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(printed(t)).To(Equal(string(published)), "run make generate")
	g.Expect(printed(t, "-o", "json")).To(And(HavePrefix("{"), MatchYAML(published)))
}

func TestThePageHoldsAllThatItNeeds(t *testing.T) {
	g := NewWithT(t)
	page := printed(t, "-o", "html")
	assets := regexp.MustCompile(`(?:src|href)="([^,"]*),?([^"]*)"`).FindAllStringSubmatch(page, -1)
	g.Expect(assets).To(HaveLen(2))
	for i, marker := range []string{".swagger-ui", "SwaggerUIBundle"} {
		g.Expect(assets[i][1]).To(HavePrefix("data:"))
		content, err := base64.StdEncoding.DecodeString(html.UnescapeString(assets[i][2]))
		g.Expect(bytes.Contains(content, []byte(marker)), err).To(BeTrue(), marker)
	}
	g.Expect(regexp.MustCompile(`spec: (.*),\n`).FindStringSubmatch(page)[1]).To(MatchJSON(printed(t, "-o", "json")))
}
