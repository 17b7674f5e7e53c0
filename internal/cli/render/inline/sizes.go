package inline

import (
	"bytes"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
)

// largestResult estimates, before the call, how large the result can be.
func largestResult(function string, args []reflect.Value) float64 {
	number := func(v reflect.Value) float64 { return max(float64(v.Int()), -float64(v.Int())) }
	length := func(i int) float64 { return sizeOf(args[i], 0) + 1 }
	switch function {
	case "repeat":
		return number(args[0]) * length(1)
	case "indent", "nindent":
		return number(args[0]) * float64(bytes.Count([]byte(args[1].String()), []byte("\n"))+1)
	case "until":
		return number(args[0]) * elementBytes
	case "untilStep":
		return (number(args[0]) + number(args[1])) * elementBytes
	case "seq":
		sum := 0.0
		for _, bound := range args[0].Seq2() {
			sum += number(bound) * elementBytes
		}
		return sum
	case "join":
		return length(0) * length(1) / elementBytes
	case "replace", "wrapWith":
		return length(1) * length(2) / max(1, sizeOf(args[0], 0))
	case "regexReplaceAll", "mustRegexReplaceAll", "regexReplaceAllLiteral", "mustRegexReplaceAllLiteral":
		return length(1) * length(2)
	case "split", "splitList", "regexSplit", "mustRegexSplit", "regexFindAll", "mustRegexFindAll":
		return length(1) * elementBytes
	case "splitn":
		return length(2) * elementBytes
	case "printf":
		return largestPrintf(args[0].String(), length(1))
	}
	// The same large value can be passed many times.
	return sizeOf(reflect.ValueOf(argumentsOf(args)), 0)
}

func argumentsOf(args []reflect.Value) jsondiff.Array {
	values := make(jsondiff.Array, len(args))
	for i, arg := range args {
		values[i] = arg.Interface()
	}
	return values
}

// verbOptions matches the flags, the width, the precision and the indexes of a verb.
var verbOptions = regexp.MustCompile(`%[-+# .*\d\[\]]+`)

// largestPrintf counts each padding, and all the arguments for each verb that can use one of them again.
func largestPrintf(format string, arguments float64) float64 {
	const maxWidth = 1e6 // that of package fmt
	size := float64(len(format)) + arguments
	for _, options := range verbOptions.FindAllString(format, -1) {
		size += float64(strings.Count(options, "["))*arguments + float64(strings.Count(options, "*"))*maxWidth
		for digits := range strings.FieldsFuncSeq(options, func(r rune) bool { return !unicode.IsDigit(r) }) {
			width, _ := strconv.ParseFloat(digits, 64)
			size += width * (1 + arguments/elementBytes) // each element of a list is padded
		}
	}
	return size
}

// sizeOf returns about how many bytes a value has when it is printed. It stops counting at the limit.
func sizeOf(value reflect.Value, depth int) float64 {
	if depth > maxDepth {
		panic(fmt.Errorf("a value of the template nests more than %d deep", maxDepth))
	}
	size := 0.0
	switch value.Kind() {
	case reflect.String:
		size = float64(value.Len())
	case reflect.Interface:
		size = sizeOf(value.Elem(), depth)
	case reflect.Slice, reflect.Map:
		for key, element := range value.Seq2() {
			if size += elementBytes + sizeOf(key, depth) + sizeOf(element, depth+1); size > maxComputedBytes {
				break
			}
		}
	}
	return size
}

// expandsTooMuch reports whether YAML is too large after its aliases are expanded. Invalid YAML is reported later.
func expandsTooMuch(text []byte) bool {
	var root yaml.Node
	if !bytes.Contains(text, []byte("&")) || yaml.Unmarshal(text, &root) != nil {
		return false
	}
	size := 0
	for pending := []*yaml.Node{&root}; len(pending) > 0 && size <= maxOutputBytes; {
		node := pending[len(pending)-1]
		pending, size = append(pending[:len(pending)-1], node.Content...), size+len(node.Value)+len(node.Content)
		if node.Alias != nil {
			pending = append(pending, node.Alias)
		}
	}
	return size > maxOutputBytes
}
