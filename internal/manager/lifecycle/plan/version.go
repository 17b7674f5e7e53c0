package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/lru"
)

var (
	// suffixes splits what follows the numbers into Kubernetes' own pre-release and a distribution's suffix.
	suffixes = regexp.MustCompile(`^\s*v?[0-9.]*(?:-((?:alpha|beta|rc)[.0-9]*))?[-+]?(.*)$`)
	digits   = regexp.MustCompile(`[0-9]+`)
)

// parsedVersion is a version as providers write them: 1.34, v1.34.1-rc.0, v1.34.1+rke2r2 or 1.34.1-gke.200.
// Semantic versioning would read the last as a pre-release, and ignore the suffix before it.
type parsedVersion struct {
	numbers            []uint
	prerelease, suffix string
}

// parsedVersions saves most of a decision's time: it compares the same few versions once for each Machine.
var parsedVersions = lru.New(maxParsedVersions)

const (
	maxParsedVersions = 256
	// maxCachedBytes is the longest version that Cluster API's own kinds accept.
	maxCachedBytes = 256
)

func parseVersion(text string) (parsedVersion, bool) {
	if known, found := parsedVersions.Get(text); found {
		return known.(parsedVersion), true
	}
	numbers, err := version.ParseGeneric(text)
	parts := suffixes.FindStringSubmatch(text)
	if err != nil || parts == nil {
		return parsedVersion{}, false
	}
	parsed := parsedVersion{numbers: numbers.Components(), prerelease: parts[1], suffix: parts[2]}
	if len(text) <= maxCachedBytes {
		parsedVersions.Add(text, parsed)
	}
	return parsed, true
}

// compareVersions orders two versions by what both of them state: 1.34 equals v1.34.2, and a suffix counts only
// against another of the same distribution. Versions that cannot be parsed have no order, and compare as equal.
func compareVersions(a, b string) int {
	x, xOK := parseVersion(a)
	y, yOK := parseVersion(b)
	if !xOK || !yOK {
		return 0
	}
	length := min(len(x.numbers), len(y.numbers))
	// EKS picks the patch release of its Nodes, whichever one was asked for.
	if strings.HasPrefix(x.suffix, "eks") != strings.HasPrefix(y.suffix, "eks") {
		length = 2
	}
	return cmp.Or(
		slices.Compare(x.numbers[:length], y.numbers[:length]),
		comparePrereleases(x.prerelease, y.prerelease),
		compareSuffixes(x.suffix, y.suffix),
	)
}

func comparePrereleases(a, b string) int {
	if a == "" || b == "" {
		return strings.Compare(b, a) // a release comes after its pre-releases
	}
	return cmp.Or(strings.Compare(a[:1], b[:1]), compareSuffixes(a, b))
}

func compareSuffixes(a, b string) int {
	if a == b || digits.ReplaceAllString(a, "0") != digits.ReplaceAllString(b, "0") {
		return 0
	}
	return slices.CompareFunc(digits.FindAllString(a, -1), digits.FindAllString(b, -1), func(x, y string) int {
		m, _ := strconv.ParseUint(x, 10, 64) // one that is too long counts as the largest
		n, _ := strconv.ParseUint(y, 10, 64)
		return cmp.Compare(m, n)
	})
}

// reaches reports whether a version is the wanted one, or a later one.
func reaches(running, wanted string) bool { return compareVersions(running, wanted) >= 0 }

// matches reports whether nothing tells two versions apart. One that cannot be parsed matches only itself.
func matches(a, b string) bool {
	_, aOK := parseVersion(a)
	_, bOK := parseVersion(b)
	return a == b || aOK && bOK && compareVersions(a, b) == 0
}

// sameSpec reports whether two wanted versions ask for the same thing. A provider may add a suffix to a bare version,
// and a GitOps tool may take it off again. Neither is a change, unless what runs has another suffix.
func sameSpec(from, to string, running []string) bool {
	x, xOK := parseVersion(from)
	y, yOK := parseVersion(to)
	switch {
	case !xOK || !yOK:
		return from == to
	case !slices.Equal(withPatch(x.numbers), withPatch(y.numbers)) || x.prerelease != y.prerelease:
		return false
	case x.suffix != "" && y.suffix != "":
		return x.suffix == y.suffix
	}
	return !slices.ContainsFunc(running, func(v string) bool { return matches(v, from) && !matches(v, to) })
}

func withPatch(numbers []uint) []uint {
	if len(numbers) == 2 {
		return []uint{numbers[0], numbers[1], 0}
	}
	return numbers
}

// minorsBetween returns by how many minor releases to is ahead of from, or zero if that cannot be told.
func minorsBetween(from, to string) int {
	x, xOK := parseVersion(from)
	y, yOK := parseVersion(to)
	if !xOK || !yOK || x.numbers[0] != y.numbers[0] {
		return 0
	}
	return int(y.numbers[1]) - int(x.numbers[1])
}

// lowest returns the lowest of these versions, or nothing if there are none.
func lowest(versions []string) string {
	if len(versions) == 0 {
		return ""
	}
	return slices.MinFunc(versions, compareVersions)
}
