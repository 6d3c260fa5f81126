package apiserver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/cert"
	baseversion "k8s.io/component-base/version"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
)

const (
	loopback = "127.0.0.1"
	// serverTimeout is how long the server may take over anything. A loaded CI machine needs a good part of it to start one.
	serverTimeout = 3 * time.Minute

	howToInstall = "set KUBEBUILDER_ASSETS to a folder with the programs etcd and kube-apiserver. To get both:\n" +
		"  export KUBEBUILDER_ASSETS=$(go run sigs.k8s.io/controller-runtime/tools/setup-envtest@latest use -p path)"

	// The audit log holds the cases' own requests alone.
	auditPolicy = `{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"],
		"rules": [{"level": "Metadata", "users": ["` + sender + `"]}]}`
)

// server is a running etcd and kube-apiserver, with their files in one temporary folder.
type server struct {
	dir        string
	program    string // kube-apiserver
	version    *version.Version
	etcd       *etcd
	api        *client
	authorizer *oneTimeAuthorizer
	audit      auditLog
	// hasPlugins is set while it runs with the default admission plugins.
	hasPlugins bool

	etcdProcess, apiProcess *process
}

func start(ctx context.Context, assets string) (_ *server, err error) {
	etcdProgram, err := findProgram(assets, "etcd")
	if err != nil {
		return nil, err
	}
	s := &server{}
	if s.program, err = findProgram(assets, "kube-apiserver"); err != nil {
		return nil, err
	}
	if s.version, err = versionOf(ctx, s.program); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "preadmit-apiserver-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(s.explain(ctx, err), s.stop())
		}
	}()
	if s.authorizer, err = startAuthorizer(); err != nil {
		return nil, err
	}
	if err := s.writeFiles(); err != nil {
		return nil, err
	}
	if err := s.startEtcd(ctx, etcdProgram); err != nil {
		return nil, err
	}
	return s, s.startAPI(ctx)
}

func findProgram(assets, name string) (string, error) {
	if assets == "" {
		return "", errors.New("no API server to run: " + howToInstall)
	}
	path, err := filepath.Abs(filepath.Join(assets, name))
	if err != nil {
		return "", err
	}
	if path, err = exec.LookPath(path); err != nil {
		return "", fmt.Errorf("%s has no program %s: %s", assets, name, howToInstall)
	}
	return path, nil
}

func versionOf(ctx context.Context, program string) (*version.Version, error) {
	output, err := exec.CommandContext(ctx, program, "--version").Output()
	if err != nil {
		return nil, fmt.Errorf("%s --version: %w", program, err)
	}
	v, err := version.ParseGeneric(strings.TrimPrefix(strings.TrimSpace(string(output)), "Kubernetes "))
	if err != nil || v.LessThan(version.MajorMinor(1, 30)) {
		return nil, fmt.Errorf("%s is %q, and admission policies need Kubernetes 1.30 or later", program, strings.TrimSpace(string(output)))
	}
	return v, nil
}

func (s *server) isBuiltInVersion() bool {
	return s.version.Minor() == version.MustParse(baseversion.DefaultKubeBinaryVersion).Minor()
}

// mutatingVersion returns the newest version in which the server has mutating policies, or "".
func (s *server) mutatingVersion() string {
	switch minor := s.version.Minor(); {
	case minor >= 36:
		return "v1"
	case minor >= 34:
		return "v1beta1"
	case minor >= 32:
		return "v1alpha1"
	}
	return ""
}

func (s *server) file(name string) string { return filepath.Join(s.dir, name) }

func (s *server) writeFiles() error {
	certificate, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	if err != nil {
		return err
	}
	if s.api, err = newClient(certificate, rand.Text(), rand.Text()); err != nil {
		return err
	}
	s.audit.path = s.file("audit.log")
	for name, content := range map[string]string{
		"tls.crt": string(certificate),
		"tls.key": string(key),
		"tokens.csv": fmt.Sprintf("%s,preadmit-admin,1,system:masters\n%s,%s,2,system:masters\n",
			s.api.adminToken, s.api.senderToken, sender),
		"audit.json":      auditPolicy,
		"authorizer.json": s.authorizer.config(),
	} {
		if err := os.WriteFile(s.file(name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) startEtcd(ctx context.Context, program string) error {
	ports, err := freePorts(2)
	if err != nil {
		return err
	}
	s.etcd = &etcd{
		url: "http://" + net.JoinHostPort(loopback, ports[0]), http: &http.Client{Transport: &http.Transport{}, Timeout: serverTimeout},
	}
	peer := "http://" + net.JoinHostPort(loopback, ports[1])
	s.etcdProcess, err = launch(program, s.file("etcd.log"),
		"--data-dir="+s.file("etcd"), "--unsafe-no-fsync", "--max-request-bytes=10485760",
		"--listen-client-urls="+s.etcd.url, "--advertise-client-urls="+s.etcd.url,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	if err != nil {
		return err
	}
	return s.await(ctx, "etcd to start", func(ctx context.Context) (bool, error) {
		_, err := s.etcd.revision(ctx)
		return err == nil, nil
	})
}

func (s *server) startAPI(ctx context.Context) error {
	ports, err := freePorts(1)
	if err != nil {
		return err
	}
	s.api.url = "https://" + net.JoinHostPort(loopback, ports[0])
	flags := []string{
		"--bind-address=" + loopback, "--advertise-address=" + loopback, "--secure-port=" + ports[0], "--endpoint-reconciler-type=none",
		"--etcd-servers=" + s.etcd.url, "--storage-media-type=application/json", "--watch-cache=false", "--etcd-compaction-interval=0",
		"--tls-cert-file=" + s.file("tls.crt"), "--tls-private-key-file=" + s.file("tls.key"), "--token-auth-file=" + s.file("tokens.csv"),
		"--service-account-issuer=https://kubernetes.default.svc", "--service-account-key-file=" + s.file("tls.key"),
		"--service-account-signing-key-file=" + s.file("tls.key"), "--service-cluster-ip-range=10.96.0.0/12",
		"--authorization-mode=RBAC,Webhook",
		"--authorization-webhook-config-file=" + s.file("authorizer.json"), "--authorization-webhook-version=v1",
		// The shortest time that is accepted. An answer of the authorizer must never be reused.
		"--authorization-webhook-cache-authorized-ttl=1ns", "--authorization-webhook-cache-unauthorized-ttl=1ns",
		"--audit-policy-file=" + s.file("audit.json"), "--audit-log-path=" + s.audit.path, "--audit-log-maxsize=1000000",
		"--allow-privileged", "--enable-priority-and-fairness=false", "--profiling=false",
	}
	plugins, served := kinds.ValidatingPolicy.Kind, "v1beta1"
	if mutating := s.mutatingVersion(); mutating != "" {
		plugins = "MutatingAdmissionPolicy," + plugins
		if mutating != "v1" {
			served = mutating
			flags = append(flags, "--feature-gates=MutatingAdmissionPolicy=true")
		}
	}
	// This is the one flag that turns the other plugins off without naming them, and their names vary by version.
	chain := "--admission-control=" + plugins
	if s.hasPlugins {
		// A test file must not make the server call an address.
		chain = "--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook"
	}
	flags = append(flags, chain, "--runtime-config="+kinds.AdmissionGroup+"/"+served+"=true")
	if s.apiProcess, err = launch(s.program, s.file("kube-apiserver.log"), flags...); err != nil {
		return err
	}
	return s.await(ctx, "kube-apiserver to start", func(ctx context.Context) (bool, error) {
		reply, err := s.api.asAdmin(ctx, http.MethodGet, "/readyz", nil)
		return err == nil && reply.ok(), nil
	})
}

func (s *server) stop() error {
	s.apiProcess.kill()
	s.etcdProcess.kill()
	return errors.Join(s.authorizer.close(), os.RemoveAll(s.dir))
}

// await polls until the condition holds. It gives up at once if a program has ended.
func (s *server) await(ctx context.Context, what string, condition wait.ConditionWithContextFunc) error {
	backoff := wait.Backoff{Duration: 2 * time.Millisecond, Factor: 1.5, Cap: 100 * time.Millisecond, Steps: 100}
	limited, cancel := context.WithTimeout(ctx, serverTimeout)
	defer cancel()
	err := backoff.DelayFunc().Until(limited, true, true, func(ctx context.Context) (bool, error) {
		if err := s.crash(); err != nil {
			return false, err
		}
		return condition(ctx)
	})
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
	return nil
}

func (s *server) crash() error {
	return errors.Join(s.etcdProcess.failure(), s.apiProcess.failure())
}

// explain replaces an error by its likely cause: an interruption, or the end of a program.
func (s *server) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if crash := s.crash(); crash != nil {
		return crash
	}
	return err
}

func freePorts(count int) (ports []string, err error) {
	for range count {
		listener, listenErr := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
		if listenErr != nil {
			return nil, listenErr
		}
		// Each is held until all are chosen, so that they differ.
		defer func() { err = errors.Join(err, listener.Close()) }()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}
