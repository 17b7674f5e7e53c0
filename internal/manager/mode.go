package manager

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/discovery"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
)

func modeOf(ownership extensionconfig.Ownership) discovery.Mode {
	if ownership.Upstream {
		return discovery.Follow
	}
	return discovery.Own
}

// readOwnership waits for the ExtensionConfig CRD and reads its labels. The manager stops if they later say something else.
func (m *Manager) readOwnership(ctx context.Context) (extensionconfig.Ownership, error) {
	crd, told := &apiextensionsv1.CustomResourceDefinition{}, false
	err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		err := m.GetAPIReader().Get(ctx, client.ObjectKey{Name: extensionconfig.CRDName}, crd)
		if apierrors.IsNotFound(err) && !told {
			told = true
			m.GetLogger().Info("Waiting for the ExtensionConfig CRD: install Cluster API, or apply config/standalone", "name", extensionconfig.CRDName)
		}
		return err == nil && apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established), client.IgnoreNotFound(err)
	})
	if err != nil {
		return extensionconfig.Ownership{}, fmt.Errorf("reading the CRD %s: %w", extensionconfig.CRDName, err)
	}
	ownership := extensionconfig.OwnershipOf(crd)
	m.GetLogger().Info("Picked the mode from the ExtensionConfig CRD", "mode", modeOf(ownership))
	if ownership.Upstream && !ownership.OptIn {
		m.GetLogger().Info("Upstream Cluster API has taken over the CRD. Extensions are called without the lifecycle-hooks label as long as the CRD has this one",
			"label", extensionconfig.OwnedLabel)
	}
	crds, err := metadata.NewForConfigAndClient(m.GetConfig(), m.GetHTTPClient())
	if err != nil {
		return ownership, err
	}
	return ownership, m.Add(ownershipWatch{crds, ownership})
}

// ownershipWatch stops the manager when the CRD changes hands, so that it starts again in the right mode.
type ownershipWatch struct {
	client  metadata.Interface
	atStart extensionconfig.Ownership
}

// NeedLeaderElection is false, because the webhooks of every replica depend on the mode.
func (ownershipWatch) NeedLeaderElection() bool { return false }

// Start has an informer of its own. One in the manager's cache would keep it from starting under a role that cannot watch the CRD.
func (w ownershipWatch) Start(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	informer := metadatainformer.NewFilteredMetadataInformer(w.client, apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"),
		metav1.NamespaceAll, 0, nil, func(options *metav1.ListOptions) {
			options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, extensionconfig.CRDName).String()
		}).Informer()
	var changed error
	check := func(object any) {
		if crd, ok := object.(metav1.Object); ok && extensionconfig.OwnershipOf(crd) != w.atStart {
			changed = errors.New("the labels of the ExtensionConfig CRD select another mode now, so the manager must restart")
			stop()
		}
	}
	if _, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: check, UpdateFunc: func(_, object any) { check(object) }}); err != nil {
		return err
	}
	informer.RunWithContext(ctx) // It returns after its handlers have.
	return changed
}
