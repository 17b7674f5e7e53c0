package client

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/wire/transport"
)

// requestBuffers are reused, because allocating a large request for each call keeps the garbage collector busy.
var requestBuffers = sync.Pool{New: func() any { return new([]byte) }}

// envelope is the start of every request, and the only part that differs between extensions.
type envelope struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`
}

// encoding is a request at one version. Its payload is encoded once, whatever the number of handlers.
type encoding struct {
	version  runtimecatalog.Definition
	envelope envelope
	// request has an empty envelope, and payload is its JSON from the comma that follows one.
	request hooks.Request
	payload []byte
	// plain is the body for extensions with no settings of their own.
	plain []byte
}

// encode gives each target its body before any is called, so that a request that cannot be sent reaches no handler.
func (c *call) encode(targets []*target, request hooks.Request) error {
	encodings := map[string]*encoding{}
	for _, t := range targets {
		e, ok := encodings[t.handler.Hook.Version]
		if !ok {
			version, known := c.client.options.Catalog.Find(t.handler.Hook)
			if !known {
				t.err = &CallError{Handler: t.name, Err: transport.NewFault(transport.UnknownVersion,
					fmt.Errorf("it speaks version %s of this hook, which this program does not know", t.handler.Hook.Version))}
				continue
			}
			var err error
			if e, err = c.encodeAt(version, request); err != nil {
				return fmt.Errorf("preparing the request for %s: %w", t.name, err)
			}
			encodings[version.Version] = e
		}
		body, err := c.body(e, t.extension.Settings)
		if err != nil {
			return fmt.Errorf("preparing the request for %s: %w", t.name, err)
		}
		t.version, t.body = e.version, body
	}
	return nil
}

func (c *call) encodeAt(version runtimecatalog.Definition, request hooks.Request) (*encoding, error) {
	catalog := c.client.options.Catalog
	if !catalog.CanCall(c.hook, version) {
		return nil, fmt.Errorf("the catalog cannot convert between %s and %s", c.hook.Version, version.Version)
	}
	// At the same version this is a shallow copy, which is enough: only fields held by value are set.
	converted := version.NewRequest().(hooks.Request)
	if err := catalog.Convert(request, converted); err != nil {
		return nil, err
	}
	e := &encoding{version: version, request: converted, envelope: envelope{
		TypeMeta:      metav1.TypeMeta{Kind: version.Hook + "Request", APIVersion: version.GroupVersion().String()},
		CommonRequest: *converted.GetCommonRequest(),
	}}
	converted.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	*converted.GetCommonRequest() = hooks.CommonRequest{}
	return e, nil
}

func (c *call) body(e *encoding, extensionSettings map[string]string) ([]byte, error) {
	if len(extensionSettings) == 0 && e.plain != nil {
		return e.plain, nil
	}
	start := e.envelope
	if len(start.Settings) == 0 {
		start.Settings = extensionSettings
	} else if len(extensionSettings) > 0 {
		start.Settings = maps.Clone(extensionSettings)
		maps.Copy(start.Settings, e.envelope.Settings)
	}
	body, err := jsoncodec.Marshal(&start)
	if err == nil {
		body, err = c.complete(e, body[:len(body)-len("}")])
	}
	if err != nil {
		return nil, err
	}
	if len(body) > protocol.MaxBodyBytes {
		return nil, &protocol.TooLargeError{Limit: protocol.MaxBodyBytes}
	}
	if len(extensionSettings) == 0 {
		e.plain = body
	}
	return body, nil
}

// complete returns an open envelope followed by the payload, which is encoded straight into the first body.
func (c *call) complete(e *encoding, open []byte) ([]byte, error) {
	if e.payload != nil {
		return slices.Concat(open, e.payload), nil
	}
	buffer := requestBuffers.Get().(*[]byte)
	body, err := jsoncodec.Append(append((*buffer)[:0], open...), e.request)
	if err != nil {
		return nil, err
	}
	if string(body[len(open):]) == "{}" {
		body = append(body[:len(open)], '}')
	} else {
		body[len(open)] = ','
	}
	if cap(body) <= jsoncodec.MaxScratchBytes {
		*buffer = body
		if c.canLend(body) {
			c.buffers = append(c.buffers, buffer)
		} else {
			body = bytes.Clone(body)
			requestBuffers.Put(buffer)
		}
	}
	e.payload = body[len(open):]
	return body, nil
}

// canLend reports whether nothing reads body once the call has ended.
// A transport wrapper may keep a request, and the request of a cached hook goes on when its caller gives up.
func (c *call) canLend(body []byte) bool {
	return len(body) >= transport.BorrowedBodyBytes && c.client.options.WrapTransport == nil && c.client.caches.of(c.hook) == nil
}

func (c *call) releaseBuffers() {
	for _, buffer := range c.buffers {
		requestBuffers.Put(buffer)
	}
	c.buffers = nil
}
