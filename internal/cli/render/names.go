package render

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render/inline"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render/rollout"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
)

const (
	// randomStandIn stands for the five random characters in a name that upstream generates.
	randomStandIn = "xxxxx"
	// uidStandIn stands for the UID of a Cluster that has not been created.
	uidStandIn = "00000000-0000-0000-0000-000000000000"

	maxNameLength = 63
)

// name returns the name of the object at a place. naming is the ClusterClass's Go template for it, if it has one.
func (l *layout) name(place rollout.Place, naming string) string {
	if existing := l.existing[place]; existing != "" {
		return existing
	}
	name := strings.TrimSuffix(l.cluster.Name+"-"+place.Group.Name, "-") + "-" + randomStandIn
	if naming != "" {
		var err error
		if name, err = executeNaming(l.ctx, naming, l.cluster.Name, place.Group); err != nil {
			l.err = cmp.Or(l.err, cli.Usagef("the ClusterClass's naming template for %s is invalid: %s", clean(place.Group.String()), clean(err.Error())))
		}
	}
	if len(name) > maxNameLength {
		// Names that upstream shortens differ only in their random part, so their stand-ins have to differ too.
		return fmt.Sprintf("%sx%04x", name[:maxNameLength-len(randomStandIn)], crc32.ChecksumIEEE([]byte(name))&0xffff)
	}
	return name
}

func executeNaming(ctx context.Context, naming, cluster string, group rollout.Group) (string, error) {
	data := jsondiff.Object{"cluster": jsondiff.Object{"name": cluster}, "random": randomStandIn}
	if group.Name != "" {
		data[strings.ToLower(group.Kind[:1])+group.Kind[1:]] = jsondiff.Object{"topologyName": group.Name}
	}
	return inline.Name(ctx, naming, data)
}
