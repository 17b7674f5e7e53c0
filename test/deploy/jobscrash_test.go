package deploy

import (
	"net/http"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
)

// killedAfterEachWrite kills a replica when the API server has stored its write, before it gets the response.
// That happens for every write of the run's status, and for the first write of each other kind.
// The Job's TTL is zero, so its result would be lost if the TTL applied before the result was stored.
func killedAfterEachWrite(s site) {
	var mu sync.Mutex
	var kills []string
	own := regexp.MustCompile(`/(hookruns)$|/hookruns/` + s.Namespace + `-.*/(status)$|/namespaces/` + s.Namespace + `/(jobs|secrets)`)
	for i, proxy := range s.Rig.Proxies {
		defer proxy.Observe(nil)
		proxy.Observe(func(response *http.Response) {
			match := own.FindStringSubmatch(response.Request.URL.Path)
			if match == nil || response.Request.Method == http.MethodGet || response.StatusCode >= http.StatusMultipleChoices {
				return
			}
			mu.Lock()
			defer mu.Unlock()
			if write := response.Request.Method + " " + match[1] + match[2] + match[3]; write == "PUT status" || !slices.Contains(kills, write) {
				kills = append(kills, write)
				s.Rig.Kill(s.t, i)
			}
		})
	}
	pods := s.watchPods()
	ask := s.gateDeletion(jobStep(busyboxImage, "true", "", "ttlSecondsAfterFinished: 0,"))
	s.Eventually(ask, 4*harness.Patience).Should(Equal(passed))

	mu.Lock()
	defer mu.Unlock()
	s.t.Log("Killed after:", kills)
	s.Expect(kills).To(ContainElements("POST hookruns", "POST jobs", "DELETE jobs", "POST secrets", "DELETE secrets", "PATCH jobs", "PUT status"))
	s.Expect(s.Run().Status.Jobs).To(ConsistOf(HaveField("State", policyv1.JobComplete)))
	s.Expect(pods()).To(Equal(1), "Pods that were ever created")
}

// watchPods returns a function that counts the Pods that have been created in the namespace since.
func (s site) watchPods() func() int {
	changes, err := s.Env.Client.Watch(s.t.Context(), &corev1.PodList{}, client.InNamespace(s.Namespace),
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	s.Expect(err).NotTo(HaveOccurred())
	var created atomic.Int64
	go func() {
		for event := range changes.ResultChan() {
			if event.Type == watch.Added {
				created.Add(1)
			}
		}
	}()
	return func() int { return int(created.Load()) }
}
