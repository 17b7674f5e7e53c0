// Package v1 is the deprecated version of the test hooks.
//
// +kubebuilder:object:generate=true
package v1

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

// Inconvertible makes the conversion between the versions fail when it is used as a volume or a message.
const Inconvertible = "inconvertible"

var (
	// GroupVersion identifies the hooks of this package.
	GroupVersion = schema.GroupVersion{Group: v2.GroupVersion.Group, Version: "v1"}

	catalogBuilder = &runtimecatalog.Builder{GroupVersion: GroupVersion}

	// AddToCatalog adds the hooks of this package to a catalog.
	AddToCatalog = catalogBuilder.AddToCatalog
)

// BeforeBackupRequest calls the volume a disk.
// +kubebuilder:object:root=true
type BeforeBackupRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	Disk string `json:"disk"`
}

// BeforeBackupResponse has no details.
// +kubebuilder:object:root=true
type BeforeBackupResponse struct {
	metav1.TypeMeta           `json:",inline"`
	hooks.CommonRetryResponse `json:",inline"`
}

// BeforeBackup can block.
func BeforeBackup(*BeforeBackupRequest, *BeforeBackupResponse) {}

func init() {
	catalogBuilder.RegisterHook(BeforeBackup, &runtimecatalog.HookMeta{
		Deprecation: &runtimecatalog.Deprecation{Release: "v1.4.0", Date: "2026-03-01", Replacement: "v2"},
	})
	register(func(in *v2.BeforeBackupRequest, out *BeforeBackupRequest) string {
		out.CommonRequest, out.Disk = in.CommonRequest, in.Volume
		return in.Volume
	})
	register(func(in *BeforeBackupRequest, out *v2.BeforeBackupRequest) string {
		out.CommonRequest, out.Volume = in.CommonRequest, in.Disk
		return in.Disk
	})
	register(func(in *BeforeBackupResponse, out *v2.BeforeBackupResponse) string {
		out.CommonRetryResponse = in.CommonRetryResponse
		return in.Message
	})
	register(func(in *v2.BeforeBackupResponse, out *BeforeBackupResponse) string {
		out.CommonRetryResponse = in.CommonRetryResponse
		return in.Message
	})
}

// register adds a conversion that fails if convert returns Inconvertible.
func register[In, Out any](convert func(*In, *Out) string) {
	catalogBuilder.Register(func(scheme *runtime.Scheme) error {
		return scheme.AddConversionFunc((*In)(nil), (*Out)(nil), func(in, out any, _ conversion.Scope) error {
			if convert(in.(*In), out.(*Out)) == Inconvertible {
				return errors.New("this value has no counterpart")
			}
			return nil
		})
	})
}
