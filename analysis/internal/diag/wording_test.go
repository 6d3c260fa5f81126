package diag

import (
	"strings"
	"testing"
)

func TestOnlyATypoIsCertain(t *testing.T) {
	for pairs, want := range map[string]bool{
		"replicsa:replicas replcas:replicas hostNetwrok:hostNetwork hostIp:hostIP Replicas:replicas objetc:object " +
			"containners:containers anotations:annotations securityContextt:securityContext lables:labels namepace:namespace": true,
		"minReplicas:maxReplicas secureMode:insecureMode hostIP:hostIPC image:images container:containers ipv4Range:ipv6Range " +
			"syncMode:asyncMode formData:fromData contact:contract compete:complete replicaz:replicas enabled:enable " +
			"serverName:serverNames podsSelector:podSelector zone12Name:zone21Name cpuLimit:gpuLimit maxTCPPorts:maxTPCPorts": false,
	} {
		for pair := range strings.FieldsSeq(pairs) {
			written, meant, _ := strings.Cut(pair, ":")
			if best, certain := Nearest(written, []string{meant, "other"}); best != meant || certain != want {
				t.Errorf("%s gives %q, and certain is %t", written, best, certain)
			}
		}
	}
}

func TestIndefinite(t *testing.T) {
	const all = "an Upstream,a User,a Usage,a Unit,an Unsealer,a URL,a UDPRoute,an HTTPRoute,a HelmRelease,an S3Bucket,a Secret," +
		"an MCPServer,a Machine,an EnvoyProxy,an IPPool,a OneAgent,a Eureka,an int,a uint,a list(string),an optional(int),a GRPCRoute"
	for want := range strings.SplitSeq(all, ",") {
		if _, noun, _ := strings.Cut(want, " "); Indefinite(noun) != want {
			t.Errorf("got %q, want %q", Indefinite(noun), want)
		}
	}
}
