package apiserver

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
)

const (
	serviceAccountKeyFile = "service-account.key"
	tokensFile            = "tokens.csv"

	// contextName names the kubeconfig's context, cluster and user. Users' scripts may refer to it, so it never changes.
	contextName = "envtest"
)

// credentials are the keys of one run of the API server.
type credentials struct {
	dir        string
	ca         []byte
	adminToken string
}

func writeCredentials(dir string) (credentials, error) {
	authority, err := certs.NewAuthority()
	if err != nil {
		return credentials{}, err
	}
	serving, err := authority.Issue()
	if err != nil {
		return credentials{}, err
	}
	serviceAccountKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return credentials{}, err
	}
	c := credentials{dir: dir, ca: authority.PEM, adminToken: rand.Text()}
	return c, errors.Join(
		serving.Write(dir),
		keyutil.WriteKey(filepath.Join(dir, serviceAccountKeyFile), serviceAccountKey),
		// The columns are token, user name, UID and groups.
		os.WriteFile(filepath.Join(dir, tokensFile), []byte(c.adminToken+",admin,,system:masters\n"), 0o600),
	)
}

// flags returns the flags that point kube-apiserver at the files.
func (c credentials) flags() []string {
	return []string{
		"--tls-cert-file=" + filepath.Join(c.dir, certs.CertFile),
		"--tls-private-key-file=" + filepath.Join(c.dir, certs.KeyFile),
		// Extension servers that delegate authentication expect the API server to publish a client CA.
		"--client-ca-file=" + filepath.Join(c.dir, certs.CAFile),
		"--service-account-key-file=" + filepath.Join(c.dir, serviceAccountKeyFile),
		"--service-account-signing-key-file=" + filepath.Join(c.dir, serviceAccountKeyFile),
		"--token-auth-file=" + filepath.Join(c.dir, tokensFile),
	}
}

// adminAccess returns the admin's client configuration, and the same as a kubeconfig.
func (c credentials) adminAccess(url string) (*rest.Config, []byte, error) {
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{contextName: {Server: url, CertificateAuthorityData: c.ca}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{contextName: {Token: c.adminToken}},
		Contexts:       map[string]*clientcmdapi.Context{contextName: {Cluster: contextName, AuthInfo: contextName}},
		CurrentContext: contextName,
	})
	// A negative QPS turns off client-side rate limiting.
	return &rest.Config{Host: url, BearerToken: c.adminToken, TLSClientConfig: rest.TLSClientConfig{CAData: c.ca}, QPS: -1}, kubeconfig, err
}
