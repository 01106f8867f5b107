package tui

import "golang.org/x/sys/unix"

// The requests that get a terminal's modes, set them, and set them and drop what has been typed.
const getModes, setModes, setModesAndFlush = unix.TCGETS, unix.TCSETS, unix.TCSETSF
