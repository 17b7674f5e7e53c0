package inputfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	kubejson "sigs.k8s.io/json"
)

// maxDepth is far beyond any schema, and ends an alias that contains itself.
const maxDepth = 500

// parse returns the documents that are not empty, as JSON.
func parse(text []byte) ([][]byte, error) {
	start := bytes.TrimSpace(text)
	looksLikeJSON := bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("["))
	var jsonErr error
	if looksLikeJSON {
		var documents [][]byte
		if documents, jsonErr = splitJSON(text); jsonErr == nil {
			return documents, checkDuplicates(documents)
		}
	}
	// YAML also takes what is nearly JSON: trailing commas, single quotes, # comments.
	documents, err := convertYAML(text)
	if _, isSyntax := errors.AsType[syntaxError](err); !isSyntax {
		return documents, err
	}
	if looksLikeJSON {
		err = jsonErr
	}
	return nil, withCause(err, text)
}

var lineOfError = regexp.MustCompile(`line (\d+)`)

// slips are usual causes of a syntax error, which the parsers' own words do not give away.
var slips = []struct {
	pattern *regexp.Regexp
	mend    string
}{
	{regexp.MustCompile("^```"), "is a Markdown fence: remove it"},
	{regexp.MustCompile(`^\s*//`), "is a // comment: use #"},
	{regexp.MustCompile(`(^ *|:)\x{a0}`), "has a no-break space: retype its spaces"},
	{regexp.MustCompile(`^ *\t\s*[\w-]`), "is indented with a tab: use spaces"},
}

// withCause adds the likely cause of a syntax error. The parsers report a line at or near it.
func withCause(err error, text []byte) error {
	reported := 1
	if match := lineOfError.FindStringSubmatch(err.Error()); match != nil {
		reported, _ = strconv.Atoi(match[1])
	}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; number < reported-2 || number > reported+1 {
			continue
		}
		for _, slip := range slips {
			if slip.pattern.Match(line) {
				return fmt.Errorf("%w; line %d %s", err, number, slip.mend)
			}
		}
		if variable := placeholder.Find(line); variable != nil && number >= reported {
			return fmt.Errorf("%w; line %d has the unfilled variable %s: %s", err, number, variable, fillVariables)
		}
	}
	return err
}

func splitJSON(text []byte) ([][]byte, error) {
	var documents [][]byte
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var document json.RawMessage
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("invalid JSON: line %d: %w", lineAt(text, int(syntax.Offset)), err)
		}
		if err != nil {
			return nil, errors.New("invalid JSON: it ends too early, as if cut off")
		}
		documents = append(documents, document)
	}
}

func checkDuplicates(documents [][]byte) error {
	for _, document := range documents {
		var value any
		duplicates, err := kubejson.UnmarshalStrict(document, &value, kubejson.DisallowDuplicateFields)
		if err != nil {
			return err
		}
		if len(duplicates) > 0 {
			return fmt.Errorf("%w: keep one", duplicates[0])
		}
	}
	return nil
}

type syntaxError string

func (e syntaxError) Error() string {
	return "invalid YAML: " + strings.TrimPrefix(string(e), "yaml: ")
}

func convertYAML(text []byte) ([][]byte, error) {
	var documents [][]byte
	c := converter{budget: maxBytes}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, syntaxError(err.Error())
		}
		value, err := c.value(root.Content[0], 0)
		if err != nil {
			return nil, err
		}
		if value == nil {
			continue
		}
		document, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

// converter turns YAML into JSON values. The library's own decoding bounds the number of aliases, and not their size.
type converter struct {
	budget  int
	aliases int
}

// aliasedNodeCost is about the memory of a node: at its cost in the file, a bomb would have ten million of them.
const aliasedNodeCost = 32

func (c *converter) value(node *yaml.Node, depth int) (any, error) {
	c.budget -= len(node.Value)
	if c.aliases > 0 {
		c.budget -= aliasedNodeCost
	}
	if c.budget < 0 {
		return nil, fmt.Errorf("its aliases expand to more than %d MiB", maxBytes>>20)
	}
	if depth > maxDepth {
		return nil, fmt.Errorf("line %d: it nests more than %d deep, or an alias contains itself", node.Line, maxDepth)
	}
	switch node.Kind {
	case yaml.AliasNode:
		c.aliases++
		defer func() { c.aliases-- }()
		return c.value(node.Alias, depth+1)
	case yaml.MappingNode:
		return c.mapping(node, depth+1)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			if items[i], err = c.value(item, depth+1); err != nil {
				return nil, err
			}
		}
		return items, nil
	default:
		return scalar(node)
	}
}

func (c *converter) mapping(node *yaml.Node, depth int) (map[string]any, error) {
	fields := make(map[string]any, len(node.Content)/2)
	var merged []any
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("line %d: a key is not a string; if this is a {{ template }}, render it first", key.Line)
		}
		c.budget -= len(key.Value)
		value, err := c.value(node.Content[i+1], depth)
		if err != nil {
			return nil, err
		}
		if key.ShortTag() == "!!merge" {
			sources, isList := value.([]any)
			if !isList {
				sources = []any{value}
			}
			merged = append(merged, sources...)
			continue
		}
		if _, twice := fields[key.Value]; twice {
			return nil, fmt.Errorf("line %d: duplicate field %.100q: keep one, or put --- between two objects", key.Line, key.Value)
		}
		fields[key.Value] = value
	}
	for _, source := range merged {
		defaults, ok := source.(map[string]any)
		if !ok {
			return nil, fmt.Errorf("line %d: << merges only mappings", node.Line)
		}
		for name, value := range defaults {
			if _, set := fields[name]; !set {
				fields[name] = value
			}
		}
	}
	return fields, nil
}

func scalar(node *yaml.Node) (any, error) {
	switch node.ShortTag() {
	case "!!null":
		return nil, nil
	case "!!bool", "!!int", "!!float":
		var value any
		if err := node.Decode(&value); err != nil {
			return nil, fmt.Errorf("line %d: %w", node.Line, err)
		}
		if _, err := json.Marshal(value); err != nil {
			return nil, fmt.Errorf("line %d: JSON has no number %.40s", node.Line, node.Value)
		}
		return value, nil
	}
	// kubectl reads YAML 1.1, in which an unquoted yes or off is a boolean.
	if node.Style == 0 {
		switch node.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return true, nil
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return false, nil
		}
	}
	return node.Value, nil
}
