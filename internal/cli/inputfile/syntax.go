package inputfile

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
)

var lineOfError = regexp.MustCompile(`line (\d+)`)

// commonMistakes are causes of a syntax error that the parsers' messages do not reveal.
var commonMistakes = []struct {
	pattern *regexp.Regexp
	fix     string
}{
	{regexp.MustCompile("^```"), "is a Markdown fence: remove it"},
	{regexp.MustCompile(`^\s*//`), "is a // comment: use #"},
	{regexp.MustCompile(`(^ *|:)\x{a0}`), "has a no-break space: retype its spaces"},
	{regexp.MustCompile(`^ *\t\s*[\w-]`), "is indented with a tab: use spaces"},
}

// withLikelyCause adds the likely cause of a syntax error. The parsers report a line at or near it.
func withLikelyCause(err error, text []byte) error {
	reported := 1
	if match := lineOfError.FindStringSubmatch(err.Error()); match != nil {
		reported, _ = strconv.Atoi(match[1])
	}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; number < reported-2 || number > reported+1 {
			continue
		}
		for _, mistake := range commonMistakes {
			if mistake.pattern.Match(line) {
				return fmt.Errorf("%w; line %d %s", err, number, mistake.fix)
			}
		}
		if variable := placeholder.Find(line); variable != nil && number >= reported {
			return fmt.Errorf("%w; line %d has the unfilled variable %s: %s", err, number, variable, fillVariables)
		}
	}
	return err
}
