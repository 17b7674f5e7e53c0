package upgradeplan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/blang/semver/v4"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
)

// version is a Kubernetes version with the text that it was read from.
type version struct {
	semver.Version
	text string
}

// maxVersionLength is the most that the version fields of Cluster API hold.
const maxVersionLength = 256

func parse(text string) (version, error) {
	parsed, err := semver.ParseTolerant(text)
	if err != nil || len(text) > maxVersionLength {
		return version{}, fmt.Errorf("%.64q is not a version such as v1.34.0", text)
	}
	return version{Version: parsed, text: text}, nil
}

// order says where a version stands in relation to another.
type order int

const (
	lower order = iota - 1
	equal
	higher
	// unordered versions differ in a word of their build metadata, such as v1.34.0+blue and v1.34.0+green.
	unordered
)

// compare also reads the build metadata, which semantic versioning ignores and distributions use for their own releases.
func (v version) compare(other version) order {
	if result := v.Compare(other.Version); result != 0 {
		return order(result)
	}
	return order(slices.CompareFunc(v.Build, other.Build, func(a, b string) int { return int(compareBuildParts(a, b)) }))
}

// compareBuildParts puts numbers in order, and before words.
func compareBuildParts(a, b string) order {
	x, aErr := strconv.ParseUint(a, 10, 64)
	y, bErr := strconv.ParseUint(b, 10, 64)
	switch aIsWord, bIsWord := errors.Is(aErr, strconv.ErrSyntax), errors.Is(bErr, strconv.ErrSyntax); {
	case a == b:
		return equal
	case aIsWord && bIsWord:
		return unordered
	case aIsWord:
		return higher
	case bIsWord:
		return lower
	}
	return order(cmp.Compare(x, y))
}

// upgrade holds the versions of a request.
type upgrade struct {
	controlPlane, to version
	// workers is the target version if the Cluster has no workers, because they need no steps in either case.
	workers version
}

func upgradeOf(request *hooksv1.GenerateUpgradePlanRequest) (u upgrade, err error) {
	if u.controlPlane, err = parse(request.FromControlPlaneKubernetesVersion); err != nil {
		return u, fmt.Errorf("fromControlPlaneKubernetesVersion: %w", err)
	}
	if u.to, err = parse(request.ToKubernetesVersion); err != nil {
		return u, fmt.Errorf("toKubernetesVersion: %w", err)
	}
	if u.workers, err = parse(cmp.Or(request.FromWorkersKubernetesVersion, request.ToKubernetesVersion)); err != nil {
		return u, fmt.Errorf("fromWorkersKubernetesVersion: %w", err)
	}
	return u, nil
}
