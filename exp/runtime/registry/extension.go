package registry

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

// Extension is a server and the handlers that it is known to have.
type Extension struct {
	// Name is the name of the ExtensionConfig.
	Name string
	// URL is the https address below which the hooks' paths start. It may hold credentials: do not log it.
	URL string
	// CABundle is the PEM that the server's certificate is verified against. Empty means the system's roots.
	CABundle []byte
	// NamespaceSelector and ObjectSelector narrow the objects that the extension is called for. Nil matches everything.
	NamespaceSelector, ObjectSelector *metav1.LabelSelector
	// Settings are sent with every request.
	Settings map[string]string
	// Handlers has at most 512 entries.
	Handlers []Handler
	// Coverage says for which hooks Handlers is complete.
	Coverage Coverage
}

// Coverage says for which hooks an extension's handlers are known. A call for any other hook
// fails with ErrNotReady if the extension selects its object, because it may have a blocking handler.
type Coverage int

const (
	// AllHooks means that the list of handlers is complete.
	AllHooks Coverage = iota
	// StockHooks means that it is complete only for the hooks that upstream Cluster API knows.
	StockHooks
	// NoHooks means that the extension was never discovered.
	NoHooks
)

// Handler is one of an extension's endpoints.
type Handler struct {
	// Name is unique in the extension. Outside it, the handler's name is <Name>.<the extension's name>.
	Name string
	// Hook is the hook that the handler serves.
	Hook runtimecatalog.GroupVersionHook
	// Timeout is at most 30 s. Zero means 10 s.
	Timeout time.Duration
	// FailurePolicy defaults to Fail.
	FailurePolicy hooks.FailurePolicy
}

// Entry is an Extension as a registry holds it: checked, with defaults, and its handlers in name order.
// It is shared between readers: do not modify it. The pointer stays the same until the extension changes.
type Entry struct {
	Extension
	namespaces, objects labels.Selector
}

// SelectsObject reports whether the object selector matches these labels.
func (e *Entry) SelectsObject(objectLabels map[string]string) bool {
	return e.objects.Matches(labels.Set(objectLabels))
}

// SelectsNamespace reports whether the namespace selector matches these labels.
func (e *Entry) SelectsNamespace(namespaceLabels map[string]string) bool {
	return e.namespaces.Matches(labels.Set(namespaceLabels))
}

// SelectsAllNamespaces reports whether there is no need to read a namespace's labels.
func (e *Entry) SelectsAllNamespaces() bool { return e.namespaces.Empty() }

func newEntry(extension Extension) (*Entry, error) {
	e := &Entry{Extension: extension}
	e.CABundle = slices.Clone(e.CABundle)
	e.NamespaceSelector, e.ObjectSelector = e.NamespaceSelector.DeepCopy(), e.ObjectSelector.DeepCopy()
	e.Settings = maps.Clone(e.Settings)
	e.Handlers = slices.Clone(e.Handlers)
	for i := range e.Handlers {
		h := &e.Handlers[i]
		h.Timeout = cmp.Or(h.Timeout, protocol.DefaultTimeout)
		h.FailurePolicy = cmp.Or(h.FailurePolicy, hooks.FailurePolicyFail)
	}
	// The dot makes this the order of the full names, in which a-b.x comes before a.x.
	slices.SortFunc(e.Handlers, func(a, b Handler) int { return strings.Compare(a.Name+".", b.Name+".") })

	var namespaceErr, objectErr error
	e.namespaces, namespaceErr = compile("namespaceSelector", e.NamespaceSelector)
	e.objects, objectErr = compile("objectSelector", e.ObjectSelector)
	if err := errors.Join(namespaceErr, objectErr, e.validateIdentity(), e.validateHandlers()); err != nil {
		return nil, fmt.Errorf("extension %q: %w", e.Name, err)
	}
	return e, nil
}

func compile(field string, selector *metav1.LabelSelector) (labels.Selector, error) {
	if selector == nil {
		return labels.Everything(), nil
	}
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", field, err)
	}
	return compiled, nil
}

func (e *Entry) validateIdentity() error {
	if e.Name == "" {
		return errors.New("it has no name")
	}
	if e.Coverage < AllHooks || e.Coverage > NoHooks {
		return fmt.Errorf("unknown coverage %d", e.Coverage)
	}
	if len(e.Handlers) == 0 {
		return nil // nothing to call, and a broken address must not keep it from holding the objects that it selects
	}
	if u, err := url.Parse(e.URL); err != nil || u.Scheme != "https" || u.Hostname() == "" {
		return errors.New("its URL is not of the form https://host[:port][/path]")
	}
	return nil
}

func (e *Entry) validateHandlers() error {
	if len(e.Handlers) > protocol.MaxHandlers {
		return fmt.Errorf("it has %d handlers, more than %d", len(e.Handlers), protocol.MaxHandlers)
	}
	var errs []error
	for i, h := range e.Handlers {
		problems := protocol.ValidateHandler(h.Name, h.Timeout, h.FailurePolicy)
		if i > 0 && e.Handlers[i-1].Name == h.Name {
			problems = append(problems, "name is used twice")
		}
		if h.Hook.Group == "" || h.Hook.Version == "" || h.Hook.Hook == "" {
			problems = append(problems, "hook needs a group, a version and a name")
		}
		if len(problems) > 0 {
			errs = append(errs, fmt.Errorf("handler %q: %s", h.Name, strings.Join(problems, "; ")))
		}
	}
	return errors.Join(errs...)
}
