package tui

import (
	"context"
	"io"
	"os"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
)

// inBackground reports whether a shell has given the terminal to another job.
func inBackground(terminal *os.File) bool {
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group > 0 && group != unix.Getpgrp()
}

// readKeys sends keys and pastes as they are typed, until stop is called. What
// was typed before is dropped. Ctrl-C and Ctrl-Z stay signals.
func readKeys(in, out *os.File, keys chan<- tea.Msg) (stop func(), err error) {
	fd := int(in.Fd())
	before, err := unix.IoctlGetTermios(fd, getModes)
	if err != nil {
		return nil, err
	}
	modes := *before
	modes.Lflag &^= unix.ICANON | unix.ECHO
	modes.Iflag &^= unix.ICRNL
	modes.Cc[unix.VMIN], modes.Cc[unix.VTIME] = 1, 0
	if err := unix.IoctlSetTermios(fd, setModesAndFlush, &modes); err != nil {
		return nil, err
	}
	_, _ = out.WriteString(ansi.SetModeBracketedPaste)

	ctx, cancel := context.WithCancel(context.Background())
	program := tea.NewProgram(relay{keys, ctx.Done()}, tea.WithInput(in), tea.WithOutput(io.Discard), tea.WithoutRenderer(), tea.WithoutSignalHandler())
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = program.Run() // It fails when the terminal is gone, and SIGHUP tells of that.
	}()
	return func() {
		cancel()
		program.Quit()
		<-done
		_ = unix.IoctlSetTermios(fd, setModes, before)
		_, _ = out.WriteString(ansi.ResetModeBracketedPaste)
	}, nil
}

// relay is a model that only passes input on.
type relay struct {
	to   chan<- tea.Msg
	done <-chan struct{}
}

func (relay) Init() tea.Cmd { return nil }

func (relay) View() tea.View { return tea.View{} }

func (r relay) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg.(type) {
	case tea.KeyPressMsg, tea.PasteMsg:
		select {
		case r.to <- msg:
		case <-r.done:
		}
	}
	return r, nil
}
