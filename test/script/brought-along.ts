// What helpers and assets must do wherever the scripts run.
import { createHash, randomBytes } from 'node:crypto';
import { chmodSync, lstatSync, mkdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';

/** `place` gives the `connection` to use, and the CLI's environment. */
export function testBroughtAlong(place) {
  const projectWith = (resource, files) => {
    const project = new Project(undefined, files);
    const { connection, env = {} } = place();
    project.env = env;
    const defaults = { connection, working_directory: project.dir };
    project.spec({ defaults, resources: { app: resource } });
    return project;
  };

  test('assets arrive byte for byte with their modes, and read and delete need only their digests', async () => {
    const large = randomBytes(3 * 2 ** 20 + 17);
    const odd = "site/it's a $(name)\n/-x";
    const project = projectWith(
      {
        assets: { BUILD: 'dist/app.tgz', SITE: "${{ 'si' + 'te' }}", NONE: null },
        idempotent: true,
        create: 'rm -rf out; mkdir out; cp -pR "$BUILD" "$SITE" out; rm "$BUILD"; echo "${NONE-unset} $SITE" >> calls',
        read: 'echo "digest=$SHELLFORM_DIGEST_BUILD ${BUILD-unset}" > seen',
        delete: 'echo "delete $SHELLFORM_DIGEST_BUILD" >> calls',
      },
      { 'dist/app.tgz': large, 'site/dos.txt': '\ufeffa\r\nb\0', 'site/run': 'x', 'site/empty': '', [odd]: 'odd' },
    );
    chmodSync(project.path('site/run'), 0o751);
    mkdirSync(project.path('site/hollow'));
    symlinkSync('../nowhere', project.path('site/link'));
    project.env = { ...project.env, NONE: 'inherited' };

    await project.apply();
    const digest = createHash('sha256').update(large).digest('hex');
    expect(readFileSync(project.path('out/app.tgz')).equals(large)).toBe(true);
    for (const name of ['site/dos.txt', 'site/empty', odd])
      expect(project.read(`out/${name}`)).toBe(project.read(name));
    expect(lstatSync(project.path('out/site/run')).mode & 0o777).toBe(0o751);
    expect(lstatSync(project.path('out/site/hollow')).isDirectory()).toBe(true);
    expect(readlinkSync(project.path('out/site/link'))).toBe('../nowhere');
    expect(project.read('seen')).toBe(`digest=${digest} unset\n`);
    const [none, copy] = project.calls()[0].split(' ');
    expect(none).toBe('unset');
    expect(lstatSync(copy, { throwIfNoEntry: false })).toBeUndefined();
    await project.settled();

    chmodSync(project.path('site/run'), 0o644);
    expect((await project.plan()).changes).toMatchObject([{ action: 'update', reasons: ['assets.SITE changed'] }]);
    project.remove('dist');
    expect((await project.fails('plan')).stderr).toContain('names dist/app.tgz, which does not exist');
    await project.destroy();
    expect(project.calls()).toEqual([`delete ${digest}`]);
  });

  test('scripts find their helpers, and a recorded script gets the recorded ones', async () => {
    const project = projectWith(
      {
        helpers: ['shared/lib.sh', 'scripts/api.cjs', 'my tools'],
        create: '. "$SHELLFORM_HELPERS/lib.sh"; say create; "$SHELLFORM_HELPERS/my tools/deep/hello" >> calls',
        update: `#!${process.execPath}\nrequire('fs').appendFileSync('calls', require('./api.cjs'));`,
        delete: '. "$SHELLFORM_HELPERS/lib.sh"; say delete',
      },
      {
        'shared/lib.sh': 'say() {\r\n  echo "one $1" >> calls\r\n}\r\n',
        'scripts/api.cjs': 'module.exports = "sibling\\n";',
        'my tools/deep/hello': '#!/bin/sh\necho hello\n',
        'my tools/__pycache__/x.pyc': Buffer.from([0xff, 0xc0]),
      },
    );
    await project.apply();
    expect(project.calls()).toEqual(['one create', 'hello']);

    project.write('shared/lib.sh', 'say() { echo "two $1" >> calls; }\n');
    expect((await project.apply()).stdout).toContain('helpers changed: lib.sh');
    expect(project.calls()).toEqual(['sibling']);

    project.remove('shared');
    project.spec({ resources: {} });
    await project.apply();
    expect(project.calls()).toEqual(['two delete']);
  });
}
