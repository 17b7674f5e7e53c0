// Package v2 is the current version of the test hooks.
//
// +kubebuilder:object:generate=true
package v2

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

var (
	// GroupVersion identifies the hooks of this package.
	GroupVersion = schema.GroupVersion{Group: "test.example.com", Version: "v2"}

	catalogBuilder = &runtimecatalog.Builder{GroupVersion: GroupVersion}

	// AddToCatalog adds the hooks of this package to a catalog.
	AddToCatalog = catalogBuilder.AddToCatalog
)

// BeforeBackupRequest renames v1's disk.
// +kubebuilder:object:root=true
type BeforeBackupRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	Volume string `json:"volume"`
}

// BeforeBackupResponse adds details to v1's.
// +kubebuilder:object:root=true
type BeforeBackupResponse struct {
	metav1.TypeMeta           `json:",inline"`
	hooks.CommonRetryResponse `json:",inline"`
	hooks.CommonDetails       `json:",inline"`
}

// BeforeBackup can block.
func BeforeBackup(*BeforeBackupRequest, *BeforeBackupResponse) {}

// BeforeRestore shares its signature with BeforeBackup, and has no other version.
func BeforeRestore(*BeforeBackupRequest, *BeforeBackupResponse) {}

// ListVolumesRequest has no payload.
// +kubebuilder:object:root=true
type ListVolumesRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`
}

// ListVolumesResponse has a payload that merges.
// +kubebuilder:object:root=true
type ListVolumesResponse struct {
	metav1.TypeMeta      `json:",inline"`
	hooks.CommonResponse `json:",inline"`

	Volumes []string `json:"volumes,omitempty"`
}

// Merge refuses an empty list.
func (r *ListVolumesResponse) Merge(next *ListVolumesResponse) error {
	if len(next.Volumes) == 0 {
		return errors.New("no volumes")
	}
	r.Volumes = append(r.Volumes, next.Volumes...)
	return nil
}

// ListVolumes cannot block.
func ListVolumes(*ListVolumesRequest, *ListVolumesResponse) {}

func init() {
	catalogBuilder.RegisterHook(BeforeBackup, nil)
	catalogBuilder.RegisterHook(BeforeRestore, nil)
	catalogBuilder.RegisterHook(ListVolumes, nil)
}
