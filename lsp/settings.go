package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
)

const settingsSection = "preadmit"

// settings are the client's. What the editor shares with the command line is in .preadmit.yaml.
type settings struct {
	KubernetesVersion string `json:"kubernetesVersion"`
	TestOnSave        bool   `json:"testOnSave"`
	AllowPrograms     bool   `json:"allowPrograms"`
	TrustWorkspace    bool   `json:"trustWorkspace"`
	InlayHints        struct {
		Cost  bool `json:"cost"`
		Types bool `json:"types"`
		// MaximumLength is the most characters of values in one line, or 0 for any number.
		MaximumLength int `json:"maximumLength"`
	} `json:"inlayHints"`
}

func defaultSettings() settings {
	defaults := settings{TestOnSave: true}
	defaults.InlayHints.Cost, defaults.InlayHints.Types = true, true
	defaults.InlayHints.MaximumLength = 43 // as in VS Code
	return defaults
}

// section returns our part of a client's settings, and whether it was named as
// ours: some clients send the section under its name, and some its content.
// It is nil where the client sent no object.
func section(raw []byte) (content []byte, named bool) {
	var sections map[string]json.RawMessage
	if json.Unmarshal(raw, &sections) != nil || len(sections) == 0 {
		return nil, false
	}
	if content, ok := sections[settingsSection]; ok {
		return content, true
	}
	return raw, false
}

// givenSettings is what must be remembered of the ways in which a client gives its settings.
type givenSettings struct {
	mu sync.Mutex
	// initial are those of initializationOptions, over which the latest others are laid.
	initial []byte
	// sent counts those that came unasked, so that an answer which they have overtaken is dropped.
	sent int
	// refused is what the last of those say no to. An editor's extension may know better than its plain
	// settings, which a folder that is not trusted can write, so an answer cannot undo that.
	refused refusals
}

type refusals struct{ programs, trust bool }

func (s *server) firstSettings(options []byte) {
	if content, _ := section(options); s.takeSettings(content) {
		s.given.initial = slices.Clone(content)
	}
	if s.client.configuration {
		s.settingsJob.restart(0)
	}
}

// watchSettings is for a client that tells of a change only if it is asked to.
func (s *server) watchSettings() {
	if s.client.configuration && s.client.registersSettings {
		s.tell(protocol.MethodClientRegisterCapability, &protocol.RegistrationParams{Registrations: []protocol.Registration{
			{ID: "settings", Method: protocol.MethodWorkspaceDidChangeConfiguration},
		}})
	}
}

// takeSettings applies those that the client sends unasked, and reports whether it could.
func (s *server) takeSettings(content []byte) bool {
	s.given.mu.Lock()
	defer s.given.mu.Unlock()
	if !s.configure(content, refusals{}) {
		return false
	}
	unsaid := settings{AllowPrograms: true, TrustWorkspace: true}
	_ = json.Unmarshal(content, &unsaid) // configure has read it.
	s.given.sent, s.given.refused = s.given.sent+1, refusals{programs: !unsaid.AllowPrograms, trust: !unsaid.TrustWorkspace}
	return true
}

// configure replaces all settings but the initial ones. Bad ones are shown to the user and change nothing.
func (s *server) configure(content []byte, refused refusals) bool {
	if content == nil {
		return false
	}
	next := defaultSettings()
	_ = json.Unmarshal(s.given.initial, &next) // There are none, or they have been read before.
	err := json.Unmarshal(content, &next)
	if err == nil && next.KubernetesVersion != "" {
		err = analysis.CheckKubernetesVersion(next.KubernetesVersion)
	}
	next.AllowPrograms, next.TrustWorkspace = next.AllowPrograms && !refused.programs, next.TrustWorkspace && !refused.trust
	if err != nil {
		s.show(protocol.MessageTypeError, "preadmit: the settings were not applied: %v", err)
	} else if next != s.current().settings {
		s.changeOptions(func(st *state) { st.settings = next })
	}
	return err == nil
}

func (s *server) didChangeConfiguration(params *protocol.DidChangeConfigurationParams) error {
	if content, named := section(params.Settings); named || !s.client.configuration {
		s.takeSettings(content)
	} else {
		s.settingsJob.restart(0)
	}
	return nil
}

func (s *server) pullSettings(ctx context.Context) error {
	s.given.mu.Lock()
	sent := s.given.sent
	s.given.mu.Unlock()
	var answers []protocol.LSPAny
	params := &protocol.ConfigurationParams{Items: []protocol.ConfigurationItem{{Section: new(settingsSection)}}}
	if err := s.ask(ctx, protocol.MethodWorkspaceConfiguration, params, &answers); err != nil {
		return fmt.Errorf("asking for the settings: %w", err)
	}
	s.given.mu.Lock()
	defer s.given.mu.Unlock()
	if len(answers) == 1 && sent == s.given.sent {
		content, _ := section(answers[0])
		s.configure(content, s.given.refused)
	}
	return nil
}
