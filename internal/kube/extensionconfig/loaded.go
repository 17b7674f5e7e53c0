package extensionconfig

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
)

// Loaded records which resourceVersion of each ExtensionConfig a registry was filled from.
// The zero value is ready to use, and it is safe for concurrent use.
type Loaded struct {
	// Audited, if it is set, gets the extensions that are in audit mode, and the main registry does not.
	Audited *runtimeregistry.Registry

	mu       sync.Mutex
	versions map[string]string
	changed  chan struct{}
}

type loadedKey struct{}

// WithLoaded returns a context that makes discovery.SetupWithManager keep loaded up to date.
// This is not one of discovery's options, because those are public API.
func WithLoaded(ctx context.Context, loaded *Loaded) context.Context {
	return context.WithValue(ctx, loadedKey{}, loaded)
}

// LoadedFrom returns what WithLoaded has put into ctx, or else a new Loaded.
func LoadedFrom(ctx context.Context) *Loaded {
	if loaded, ok := ctx.Value(loadedKey{}).(*Loaded); ok {
		return loaded
	}
	return &Loaded{}
}

// Set records a version. Call it after the registry has changed. An empty version means that the config was removed.
func (l *Loaded) Set(name, resourceVersion string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.versions == nil {
		l.versions = map[string]string{}
	}
	if l.versions[name] = resourceVersion; resourceVersion == "" {
		delete(l.versions, name)
	}
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

// Outdated returns the name of an ExtensionConfig whose state in the registry is older than in stored, or "" if there
// is none. The channel is closed at the next change.
func (l *Loaded) Outdated(stored *metav1.PartialObjectMetadataList) (name string, changed <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed == nil {
		l.changed = make(chan struct{})
	}
	exists := make(map[string]bool, len(stored.Items))
	for i := range stored.Items {
		if config := &stored.Items[i]; config.DeletionTimestamp == nil {
			exists[config.Name] = true
			if version := l.versions[config.Name]; version != config.ResourceVersion && !isNewer(version, config.ResourceVersion) {
				return config.Name, l.changed
			}
		}
	}
	for name, version := range l.versions {
		if !exists[name] && !isNewer(version, stored.ResourceVersion) {
			return name, l.changed
		}
	}
	return "", l.changed
}

func isNewer(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order > 0
}
