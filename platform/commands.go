package platform

import "strings"

// Commands maps a command's base name to the only system that has it.
type Commands map[string]OS

var ownCommands = map[OS]string{
	FreeBSD: `pkg pkg-static service sysrc kldload kldunload kldstat kldxref jls jexec jail bectl mdconfig
		freebsd-version freebsd-update bsdinstall bsdconfig gpart geom glabel camcontrol newfs mkimg pw
		sockstat procstat kenv devctl pciconf usbconfig poudriere portsnap portmaster bastille iocage
		bhyve bhyvectl ipfw etcupdate`,
	Linux: `apt apt-get apt-cache apt-mark aptitude add-apt-repository dpkg dpkg-query dpkg-reconfigure snap
		dnf yum rpm pacman zypper apk systemctl journalctl systemd-run systemd-analyze loginctl hostnamectl
		timedatectl udevadm modprobe insmod rmmod lsmod losetup iptables nft ufw update-alternatives
		update-grub update-initramfs useradd usermod userdel groupadd setcap`,
}

// DefaultCommands returns a fresh copy of the built-in table.
func DefaultCommands() Commands {
	commands := Commands{}
	for os, names := range ownCommands {
		for name := range strings.FieldsSeq(names) {
			commands[name] = os
		}
	}
	return commands
}
