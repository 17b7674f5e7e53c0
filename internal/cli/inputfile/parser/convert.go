package parser

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
)

// converter writes the YAML documents of one file as JSON.
// The library's own decoding is not used, because it bounds the number of aliases but not their size.
type converter struct {
	maxValues int

	// values and bytes count what the file has expanded to so far.
	values, bytes int
	sawAlias      bool
	out           []byte
}

func (c *converter) convert(root *yaml.Node) ([]byte, error) {
	c.out = nil
	err := c.write(root, 0)
	return c.out, err
}

// count adds a value with the given text to the totals.
func (c *converter) count(text string) error {
	c.values, c.bytes = c.values+1, c.bytes+len(text)
	switch {
	case c.values <= c.maxValues && c.bytes <= MaxBytes:
		return nil
	case c.sawAlias:
		return limitErrorf("its aliases expand to more than %d MiB or %d values", MaxBytes>>20, c.maxValues)
	case c.bytes > MaxBytes:
		return limitErrorf("it expands to more than %d MiB", MaxBytes>>20)
	}
	return tooManyValues(c.maxValues)
}

// visit returns the node, or the one that it is an alias of, and counts it.
func (c *converter) visit(node *yaml.Node, depth int) (*yaml.Node, error) {
	if depth > maxDepth {
		return nil, limitErrorf("line %d: it nests more than %d deep, or an alias contains itself", node.Line, maxDepth)
	}
	node = c.resolve(node)
	return node, c.count(node.Value)
}

func (c *converter) resolve(node *yaml.Node) *yaml.Node {
	if node.Kind != yaml.AliasNode {
		return node
	}
	c.sawAlias = true
	return node.Alias
}

func (c *converter) write(node *yaml.Node, depth int) error {
	node, err := c.visit(node, depth)
	if err != nil {
		return err
	}
	switch node.Kind {
	case yaml.MappingNode:
		return c.writeMapping(node, depth+1)
	case yaml.SequenceNode:
		c.out = append(c.out, '[')
		for i, item := range node.Content {
			if i > 0 {
				c.out = append(c.out, ',')
			}
			if err := c.write(item, depth+1); err != nil {
				return err
			}
		}
		c.out = append(c.out, ']')
		return nil
	default:
		encoded, err := scalar(node)
		c.out = append(c.out, encoded...)
		return err
	}
}

func (c *converter) writeMapping(node *yaml.Node, depth int) error {
	fields, err := c.fields(node, depth)
	if err != nil {
		return err
	}
	c.out = append(c.out, '{')
	for i, name := range slices.Sorted(maps.Keys(fields)) {
		if i > 0 {
			c.out = append(c.out, ',')
		}
		quoted, err := json.Marshal(name)
		if err != nil {
			return err
		}
		c.out = append(append(c.out, quoted...), ':')
		if err := c.write(fields[name], depth); err != nil {
			return err
		}
	}
	c.out = append(c.out, '}')
	return nil
}

// fields returns the values of a mapping by name, including those that it merges with <<.
func (c *converter) fields(node *yaml.Node, depth int) (map[string]*yaml.Node, error) {
	fields := make(map[string]*yaml.Node, len(node.Content)/2)
	var sources []*yaml.Node
	for i := 0; i < len(node.Content); i += 2 {
		key, value := c.resolve(node.Content[i]), c.resolve(node.Content[i+1])
		c.bytes += len(key.Value)
		switch {
		case key.Kind != yaml.ScalarNode:
			return nil, fmt.Errorf("line %d: a key is not a string; if this is a {{ template }}, render it first", key.Line)
		case key.ShortTag() == "!!merge":
			if err := c.count(""); err != nil {
				return nil, err
			}
			sources = append(sources, value)
		case c.bytes > MaxBytes:
			return nil, c.count("")
		case fields[key.Value] != nil:
			return nil, fmt.Errorf("line %d: duplicate field %.100q: keep one, or put --- between two objects", key.Line, key.Value)
		default:
			fields[key.Value] = value
		}
	}
	for _, source := range sources {
		mappings := []*yaml.Node{source}
		if source.Kind == yaml.SequenceNode {
			mappings = source.Content
		}
		for _, mapping := range mappings {
			if err := c.merge(fields, mapping, depth); err != nil {
				return nil, err
			}
		}
	}
	return fields, nil
}

// merge adds the fields of source that are not set yet.
func (c *converter) merge(fields map[string]*yaml.Node, source *yaml.Node, depth int) error {
	mapping, err := c.visit(source, depth)
	if err != nil {
		return err
	}
	if mapping.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: << merges only mappings", source.Line)
	}
	defaults, err := c.fields(mapping, depth+1)
	for name, value := range defaults {
		if err := c.count(""); err != nil {
			return err
		}
		if fields[name] == nil {
			fields[name] = value
		}
	}
	return err
}

func scalar(node *yaml.Node) ([]byte, error) {
	switch node.ShortTag() {
	case "!!null":
		return []byte("null"), nil
	case "!!bool", "!!int", "!!float":
		var value any
		if err := node.Decode(&value); err != nil {
			return nil, fmt.Errorf("line %d: %w", node.Line, err)
		}
		encoded, err := json.Marshal(value)
		if err != nil {
			return nil, fmt.Errorf("line %d: JSON has no number %.40s", node.Line, node.Value)
		}
		return encoded, nil
	}
	// kubectl reads YAML 1.1, in which an unquoted yes or off is a boolean.
	if node.Style == 0 {
		switch node.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return []byte("true"), nil
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return []byte("false"), nil
		}
	}
	return json.Marshal(node.Value)
}
