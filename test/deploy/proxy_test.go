package deploy

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// serveClusterIPs takes the API server's connections to Services, which it tunnels through a socket.
// So the webhook configurations are used as they ship.
func (c *cluster) serveClusterIPs(socket string) {
	c.serve("unix", socket, func(caller net.Conn) {
		request, err := http.ReadRequest(bufio.NewReader(caller))
		if err != nil {
			return
		}
		if _, err := io.WriteString(caller, "HTTP/1.1 200 OK\r\n\r\n"); err == nil {
			c.forward(caller, request.Host)
		}
	})
}

// expose returns the value of a --resolve flag that leads to the Pods of a Service.
func (c *cluster) expose(t *testing.T, service *corev1.Service) string {
	t.Helper()
	NewWithT(t).Expect(service.Spec.Ports).To(HaveLen(1))
	name := fmt.Sprintf("%s.%s.svc:%d", service.Name, service.Namespace, service.Spec.Ports[0].Port)
	return name + ":" + c.serve("tcp", "127.0.0.1:0", func(caller net.Conn) { c.forward(caller, name) })
}

func (c *cluster) serve(network, address string, handle func(net.Conn)) string {
	listener, err := net.Listen(network, address)
	NewWithT(c.t).Expect(err).NotTo(HaveOccurred())
	c.t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer caller.Close()
				handle(caller)
			}()
		}
	}()
	return listener.Addr().String()
}

// forward connects a caller to one of the endpoints of a Service, taking them in turn.
func (c *cluster) forward(caller net.Conn, service string) {
	endpoints := c.endpoints(service)
	if len(endpoints) == 0 {
		return
	}
	c.mu.Lock()
	c.turn++
	endpoint := endpoints[c.turn%len(endpoints)]
	c.mu.Unlock()
	backend, err := net.Dial("tcp", endpoint)
	if err != nil {
		return
	}
	defer backend.Close()
	go func() {
		_, _ = io.Copy(backend, caller)
		backend.Close()
	}()
	_, _ = io.Copy(caller, backend)
}

// endpoints follows a Service's selector and target port. The address has its cluster IP or its name.
func (c *cluster) endpoints(address string) []string {
	services := &corev1.ServiceList{}
	host, number, err := net.SplitHostPort(address)
	if err != nil || c.Client.List(c.t.Context(), services) != nil {
		return nil
	}
	c.mu.Lock()
	pods := slices.Clone(c.pods)
	c.mu.Unlock()

	var endpoints []string
	for _, service := range services.Items {
		if host != service.Spec.ClusterIP && host != service.Name+"."+service.Namespace+".svc" {
			continue
		}
		selector := labels.SelectorFromSet(service.Spec.Selector)
		for _, port := range service.Spec.Ports {
			for _, p := range pods {
				if strconv.Itoa(int(port.Port)) == number && p.Namespace == service.Namespace && selector.Matches(labels.Set(p.Labels)) && p.running() {
					endpoints = append(endpoints, p.address(port.TargetPort))
				}
			}
		}
	}
	return endpoints
}
