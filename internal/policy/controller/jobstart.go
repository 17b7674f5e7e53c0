package controller

import (
	"context"
	"encoding/json"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/hookcall"
	"github.com/capi-runtime/runtime-sdk/internal/policy/jobtemplate"
)

// create makes the suspended Job.
func (a attempt) create(ctx context.Context) error {
	if a.template == nil {
		return a.finish(ctx, policyv1.JobCanceled, a.Message)
	}
	call, err := a.restoreCall(ctx)
	if err != nil {
		return err
	}
	if call == nil {
		return a.finish(ctx, policyv1.JobCanceled, a.Message)
	}
	job := a.template.NewJob(a.run, a.JobAttempt, call.Text("operationID"))
	err = a.Client.Create(ctx, job)
	if apierrors.IsAlreadyExists(err) {
		// Either a leader died before it stored this Job, which then never ran, or somebody else made it. So it is not adopted.
		if err = a.deleteJob(ctx, job.DeepCopy()); err == nil {
			err = a.Client.Create(ctx, job)
		}
	}
	if err != nil {
		return err
	}
	a.State, a.Job, a.Message = policyv1.JobCreated, policyv1.ObjectReference{Namespace: job.Namespace, Name: job.Name, UID: job.UID}, ""
	return nil
}

// start gives the Job its Secret, and lets it run.
func (a attempt) start(ctx context.Context, job *batchv1.Job) error {
	if !isSuspended(job) {
		a.State, a.Message = policyv1.JobStarted, ""
		return nil
	}
	call, err := a.restoreCall(ctx)
	if err != nil {
		return err
	}
	if call == nil || a.template == nil {
		a.State = policyv1.JobCanceling
		return nil
	}
	secret := &corev1.Secret{Immutable: new(true), Data: map[string][]byte{}, ObjectMeta: metav1.ObjectMeta{
		Namespace: job.Namespace, Name: job.Name,
		OwnerReferences: []metav1.OwnerReference{{APIVersion: batchv1.SchemeGroupVersion.String(), Kind: "Job", Name: job.Name, UID: job.UID}},
	}}
	if secret.Data[jobtemplate.RequestKey], err = json.Marshal(call.Request); err != nil {
		return err
	}
	if a.template.Kubeconfig {
		if secret.Data[jobtemplate.KubeconfigKey], err = a.kubeconfig(ctx); err != nil {
			a.setMessage(err.Error())
			return nil
		}
	}
	if err := a.deleteSecret(ctx); err != nil {
		return err
	}
	if err := a.Client.Create(ctx, secret); err != nil {
		return err
	}
	if err := a.patchJob(ctx, a.Job, `{"suspend":false}`); err != nil {
		return err
	}
	a.State, a.Message = policyv1.JobStarted, ""
	return nil
}

func (a attempt) kubeconfig(ctx context.Context) ([]byte, error) {
	kubeconfig, err := a.Objects.Kubeconfig(ctx, a.run.Spec.Cluster)
	if err != nil {
		return nil, err
	}
	return clientcmd.Write(*kubeconfig)
}

// restoreCall returns nil if the Cluster or the Machine is gone.
func (a attempt) restoreCall(ctx context.Context) (*hookcall.Call, error) {
	about, err := a.subjectsOf(ctx, a.run)
	if err != nil || about.missing(a.run) != "" {
		return nil, err
	}
	return hookcall.Restore(a.run, about.cluster, about.machine)
}

func (a attempt) deleteSecret(ctx context.Context) error {
	return client.IgnoreNotFound(a.Client.Delete(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: a.Job.Namespace, Name: a.Job.Name}}))
}
