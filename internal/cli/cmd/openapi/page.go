package openapi

import (
	"compress/gzip"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"io"

	swaggerui "github.com/swaggest/swgui/v5/static"
	"k8s.io/kube-openapi/pkg/spec3"
)

//go:embed page.html
var pageTemplate string

func writePage(w io.Writer, document *spec3.OpenAPI) error {
	page, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	style, err := dataURL("swagger-ui.css.gz", "text/css")
	if err != nil {
		return err
	}
	script, err := dataURL("swagger-ui-bundle.js.gz", "text/javascript")
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(document)
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		Title         string
		Style, Script template.URL
		Document      json.RawMessage
	}{document.Info.Title, style, script, encoded})
}

// dataURL returns an asset as a data URL. Inlining it in a script element is unsafe, because markup in its strings could close the element.
func dataURL(name, mediaType string) (template.URL, error) {
	file, err := swaggerui.FS.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return "", err
	}
	content, err := io.ReadAll(unzipped)
	return template.URL("data:" + mediaType + ";charset=utf-8;base64," + base64.StdEncoding.EncodeToString(content)), err //nolint:gosec // compiled in
}
