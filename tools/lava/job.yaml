# ptwake on a LAVA QEMU device. docs/lab/install.md says how to make the two files that it fetches.
job_name: ptwake
device_type: qemu
visibility: public
priority: medium

context:
  arch: amd64
  no_kvm: true

timeouts:
  job: {minutes: 15}
  action: {minutes: 5}
  connection: {minutes: 3}

actions:
  - deploy:
      to: tmpfs
      images:
        emulator:
          url: file:///srv/ptwake/ptemu.so
          # As `ptwake qemu-args` prints it.
          image_arg: >-
            -accel tcg
            -cpu qemu64,vendor=GenuineIntel,family=6,model=94,stepping=3,level=21,phys-bits=39,model-id=ptemu-skylake,svm=off,nx=on,syscall=on,rdtscp=on,pdpe1gb=on,x2apic=on,arat=on,ssse3=on,sse4.1=on,sse4.2=on,popcnt=on,movbe=on,rdrand=on,fsgsbase=on,smep=on,smap=on,check=off
            -plugin file={emulator},cpu=skylake
        stick:
          url: file:///srv/ptwake/ptwake.img
          image_arg: -global PIIX4_PM.disable_s3=0 -drive format=raw,file={stick}

  - boot:
      method: qemu
      media: tmpfs

  - test:
      monitors:
        # A result for each test. A line counts only if it is whole: a SKIP starts as a pass does,
        # and a line of firmware's may cut a name short.
        - name: ptwake
          start: KTAP version 1
          end: '\n# end(?=: status=\d+\r*\n)'
          pattern: '\n(?=(?:not )?ok \d+ (?P<test_case_id>[a-z0-9]+\.[a-z0-9.-]+)(?: # (?:SKIP|FAIL|ERROR) [^\n]*|\r*)\n)(?:ok \d+ \S+ # )?(?P<result>SKIP|not ok(?= \d+ \S+ # )|ok(?= \d+ \S+\r*\n))'
          fixupdict: {ok: pass, not ok: fail, SKIP: skip}
        # And one for the run's own exit status, since a crash leaves no failed test behind.
        - name: ptwake-run
          start: ': '
          end: '\n'
          pattern: '(?P<test_case_id>status)=(?P<result>\d+)'
          fixupdict: {'0': pass, '1': fail, '2': fail, '3': fail, '77': skip}
