package ownhook

import (
	"encoding/json"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
)

// Request is a request of any hook.
type Request struct {
	metav1.TypeMeta
	hooks.CommonRequest
	// fields has the rest. Copies share it, because nothing changes it.
	fields jsondiff.Object
}

// DeepCopyObject implements runtime.Object.
func (r *Request) DeepCopyObject() runtime.Object {
	return &Request{TypeMeta: r.TypeMeta, CommonRequest: *r.DeepCopy(), fields: r.fields}
}

// MarshalJSON implements json.Marshaler.
func (r *Request) MarshalJSON() ([]byte, error) {
	all := jsondiff.Object{}
	maps.Copy(all, r.fields)
	all["apiVersion"], all["kind"] = r.APIVersion, r.Kind
	if delete(all, "settings"); len(r.Settings) > 0 {
		all["settings"] = r.Settings
	}
	return json.Marshal(all)
}

// Response is a response of any hook. It is encoded as it was decoded.
type Response struct {
	metav1.TypeMeta
	hooks.CommonRetryResponse
	raw string
}

// DeepCopyObject implements runtime.Object.
func (r *Response) DeepCopyObject() runtime.Object { return new(*r) }

// UnmarshalJSON implements json.Unmarshaler.
func (r *Response) UnmarshalJSON(data []byte) error {
	r.raw = string(data)
	return json.Unmarshal(data, &r.CommonRetryResponse)
}

// MarshalJSON implements json.Marshaler.
func (r *Response) MarshalJSON() ([]byte, error) { return []byte(r.raw), nil }
