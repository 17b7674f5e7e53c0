package patches

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
)

var (
	validPath = regexp.MustCompile(`^[^.\[\]]+(\.[^.\[\]]+|\[\d{1,9}\])*$`)
	// pathStep matches a variable's name, a field such as ".http", or an index such as "[0]".
	pathStep = regexp.MustCompile(`\.?[^.\[\]]+|\[\d+\]`)
)

// lookup returns the JSON at a path, or nothing if it is absent.
func (v Variables) lookup(path string) ([]byte, error) {
	if raw, ok := v.values[path]; ok {
		return raw, nil
	}
	if !validPath.MatchString(path) {
		return nil, errors.New("it is not a path such as proxy.http or zones[0]")
	}
	steps := pathStep.FindAllString(path, -1)
	walked, raw := steps[0], v.values[steps[0]]
	if err := jsoncodec.CheckValueCount(raw, maxValues); err != nil {
		return nil, err
	}
	for _, step := range steps[1:] {
		if !isSet(raw) {
			return nil, nil
		}
		var err error
		if raw, err = descend(raw, step); err != nil {
			return nil, fmt.Errorf("%s %w", walked, err)
		}
		walked += step
	}
	return raw, nil
}

func descend(raw []byte, step string) ([]byte, error) {
	if field, ok := strings.CutPrefix(step, "."); ok {
		var object map[string]json.RawMessage
		if json.Unmarshal(raw, &object) != nil {
			return nil, errors.New("is not an object")
		}
		return object[field], nil
	}
	var list []json.RawMessage
	if json.Unmarshal(raw, &list) != nil {
		return nil, errors.New("is not a list")
	}
	index, _ := strconv.Atoi(strings.Trim(step, "[]")) // validPath has checked it.
	if index >= len(list) {
		return nil, fmt.Errorf("has no element %d", index)
	}
	return list[index], nil
}
