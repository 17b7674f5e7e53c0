package parser

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

func (l limits) parseJSON(text []byte) ([][]byte, error) {
	var documents [][]byte
	for decoder := json.NewDecoder(bytes.NewReader(text)); len(documents) <= l.documents; {
		var document json.RawMessage
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			if err := CheckSize(text, l.values); err != nil {
				return nil, err
			}
			if err := checkDuplicates(text); err != nil {
				return nil, err
			}
			return documents, nil
		}
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, SyntaxError(fmt.Sprintf("invalid JSON: line %d: %v", LineAt(text, int(syntax.Offset)), err))
		}
		if err != nil {
			return nil, SyntaxError("invalid JSON: it ends too early, as if cut off")
		}
		documents = append(documents, document)
	}
	return nil, l.tooManyDocuments()
}

// CheckSize returns a LimitError if valid JSON has more than maxValues values, or nests too deep. It allocates nothing.
func CheckSize(text []byte, maxValues int) error {
	values, depth, inString, opened := 1, 0, false, false
	for i := 0; i < len(text); i++ {
		b := text[i]
		if inString {
			if inString = b != '"'; b == '\\' {
				i++
			}
			continue
		}
		if b <= ' ' {
			continue
		}
		// Every value but the outermost is the first in its object or array, or follows a comma.
		closes := b == '}' || b == ']'
		if b == ',' || opened && !closes {
			values++
		}
		opened, inString = b == '{' || b == '[', b == '"'
		switch {
		case values > maxValues:
			return tooManyValues(maxValues)
		case opened && depth == maxDepth:
			return limitErrorf("line %d: it nests more than %d deep", LineAt(text, i), maxDepth)
		case opened:
			depth++
		case closes:
			depth--
		}
	}
	return nil
}

// checkDuplicates reads valid JSON token by token, because decoded values would take up to a hundred times the memory of the text.
func checkDuplicates(text []byte) error {
	type container struct {
		isObject bool
		// tokens counts the names and values so far.
		tokens int
		names  map[string]struct{}
	}
	stack := []container{{}}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		top := &stack[len(stack)-1]
		top.tokens++
		switch token := token.(type) {
		case json.Delim:
			if token == '{' || token == '[' {
				stack = append(stack, container{isObject: token == '{'})
			} else {
				stack = stack[:len(stack)-1]
			}
		case string:
			if !top.isObject || top.tokens%2 == 0 {
				continue
			}
			if _, twice := top.names[token]; twice {
				return fmt.Errorf("line %d: duplicate field %.100q: keep one", LineAt(text, int(decoder.InputOffset())), token)
			}
			if top.names == nil {
				top.names = map[string]struct{}{}
			}
			top.names[token] = struct{}{}
		}
	}
}
