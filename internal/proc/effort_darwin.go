package proc

import (
	"context"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// effortOf asks ps, since no sysctl gives a process's time. Nothing tells what it has written.
func effortOf(pid int) effort {
	ctx, cancel := context.WithTimeout(context.Background(), killTimeout)
	defer cancel()
	out, _ := exec.CommandContext(ctx, "/bin/ps", "-S", "-o", "time=", "-p", strconv.Itoa(pid)).Output() // It fails if the process is gone.
	cpu, _ := time.ParseDuration(strings.Replace(strings.TrimSpace(string(out)), ":", "m", 1) + "s")     // 12:34.56
	return effort{cpu: cpu}
}
