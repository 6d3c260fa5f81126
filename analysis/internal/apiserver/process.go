package apiserver

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// process is a program that was started. A nil one is not running.
type process struct {
	command *exec.Cmd
	log     string
	ended   chan struct{}
}

func launch(program, log string, args ...string) (*process, error) {
	output, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	command := exec.Command(program, args...)
	command.Stdout, command.Stderr = output, output
	command.Env = []string{} // no KUBECONFIG, proxy or ETCD_* setting reaches it
	endWithParent(command)
	if err := command.Start(); err != nil {
		return nil, errors.Join(err, output.Close())
	}
	p := &process{command: command, log: log, ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		_ = command.Wait() // failure reads the state
		_ = output.Close()
	}()
	return p, nil
}

// kill ends the program without ceremony, since none of its data is kept.
func (p *process) kill() {
	if p != nil {
		_ = p.command.Process.Kill() // fails only if it has ended already
		<-p.ended
	}
}

func (p *process) awaitEnd(limit time.Duration) {
	select {
	case <-p.ended:
	case <-time.After(limit):
	}
}

// failure returns the program's last words if it has ended.
func (p *process) failure() error {
	if p == nil {
		return nil
	}
	select {
	case <-p.ended:
	default:
		return nil
	}
	log, err := os.ReadFile(p.log)
	if err != nil {
		return err
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return fmt.Errorf("%s ended (%s):\n%s", filepath.Base(p.command.Path), p.command.ProcessState,
		strings.Join(lines[max(0, len(lines)-5):], "\n"))
}
