package platform

import (
	"cmp"
	"context"
	"os/exec"
	"strings"
)

// linuxRelease reads the text of an os-release file.
func linuxRelease(osRelease, kernel string) string {
	fields := map[string]string{}
	for line := range strings.Lines(osRelease) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		fields[key] = strings.Trim(value, `"'`)
	}
	version := cmp.Or(fields["VERSION_ID"], fields["VERSION_CODENAME"], fields["BUILD_ID"])
	return formatRelease(cmp.Or(fields["NAME"], "Linux"), version, kernel)
}

// freeBSDRelease asks freebsd-version for the userland and the running kernel.
// The installed kernel (-k) is left alone: a jail has none, and the call fails there.
func freeBSDRelease(ctx context.Context, program string) string {
	ask := func(flag string) string {
		out, err := exec.CommandContext(ctx, program, flag).Output()
		if err != nil {
			return ""
		}
		return strings.TrimSpace(string(out))
	}
	return formatRelease("FreeBSD", ask("-u"), ask("-r"))
}
