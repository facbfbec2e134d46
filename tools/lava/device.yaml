# A QEMU device for lava-run on its own. A LAVA server supplies its own description instead.
available_architectures: [amd64]
constants:
  failure_retry: 1
  boot_retry: 1
  kernel-start-message: ""
  spawn_maxread: "4092"
actions:
  deploy:
    methods:
      image:
  boot:
    connections:
      serial:
    methods:
      qemu:
        parameters:
          command: qemu-system-x86_64
          options: [-nographic, -monitor none, -nic none, -m 256]
